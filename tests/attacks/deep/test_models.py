"""The attacks on clips: their contract, and that they learn."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from wearaudit.attacks.deep import DEEP_ATTACKS, MODELS, siamese
from wearaudit.attacks.deep.layout import SIGNALS, ClipLayout
from wearaudit.data.errors import InputError, NotApplicableError
from wearaudit.data.simulate_signals import simulate_signals
from wearaudit.formats import read
from wearaudit.samples.clips import clip, clip_track
from wearaudit.samples.splits import random

every_model = pytest.mark.parametrize("model", [replace(m, steps=2) for m in MODELS.values()], ids=MODELS)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def split_of(recordings):
    return random(clip_track(recordings, [clip(recording) for recording in recordings]).samples, 0)


@pytest.fixture(scope="module")
def split():
    return split_of(simulate_signals(3, 2, sessions=1).recordings)


@pytest.fixture(scope="module")
def real(public):
    return split_of(read([public / "stress-predict"]).recordings[:10])


def rate(scorer, known):
    known = known.thinned(40, 0)
    return np.mean(scorer(known.values).argmax(axis=1) == known.person)


def test_naming_the_attacks_imports_no_torch():
    code = "import sys, wearaudit.attacks.deep; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_without_torch_the_error_gives_the_command(split, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[deep\]"'):
        DEEP_ATTACKS["p4"](split.release, seed=0)


def test_unknown_signals_and_encoders_are_refused():
    for branches in ([("ecg", "cnn")], [("acc", "gru")], []):
        with pytest.raises(InputError):
            siamese(*branches)


@every_model
def test_a_seed_repeats_in_threads_and_rows_are_scored_alone(torch, split, model, monkeypatch):
    monkeypatch.setattr("wearaudit.attacks.deep.training.best_device", lambda: torch.device("cpu"))
    state, copy = torch.get_rng_state(), pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(lambda attack: attack(split.release, seed=3), (model, copy))
    scores = one(split.known.values)
    assert scores.shape == (len(split.known), 3)
    np.testing.assert_array_equal(other(split.known.values), scores)
    np.testing.assert_allclose(one(split.known.values[5:6]), scores[5:6], atol=1e-3)
    assert torch.equal(torch.get_rng_state(), state)


def test_another_seed_gives_another_network(torch, split):
    model = replace(MODELS["p2"], steps=2)
    assert not np.allclose(*(model(split.release, seed=seed)(split.known.values) for seed in (0, 1)))


@every_model
def test_awkward_clips_give_finite_scores(torch, split, model):
    values = split.release.values.copy()
    values[split.release.person == 2] = np.nan
    values[0], values[1], values[2, ::3], values[3, ::2] = 0, 1e30, np.nan, -1e30
    scores = model(replace(split.release, values=values), seed=0)(values)
    assert np.isfinite(scores).all()
    assert not scores[split.release.person == 2].any()


@every_model
def test_one_clip_of_each_person_is_enough(torch, split, model):
    scorer = model(split.release.take(split.release.position == 4), seed=0)
    assert np.isfinite(scorer(split.known.values)).all()


def test_missing_channels_are_done_without(torch, split):
    release, known = (side.of_columns(["eda"]) for side in (split.release, split.known))
    for name, model in MODELS.items():
        if name in ("p4", "compact"):
            assert np.isfinite(replace(model, steps=2)(release, seed=0)(known.values)).all()
        else:
            with pytest.raises(NotApplicableError, match="there is no"):
                model(release, seed=0)


def test_every_signal_goes_with_every_encoder(torch, split):
    model = siamese(*[(signal, encoder) for signal in SIGNALS for encoder in ("cnn", "lstm")], steps=1)
    embeddings, _ = model(split.release, seed=0).describe(split.known.values[:3])
    assert embeddings.shape == (3, 40 * 2 * 10)


def test_adjusted_q_and_s_lie_at_fixed_distances_from_the_peak(torch):
    from wearaudit.attacks.deep.baselines import adjusted_qs

    wave = np.zeros((1, 80))
    for peak in (16, 48):
        wave[0, [peak - 6, peak, peak + 8]] = -2, 5, -1
    found = adjusted_qs(ClipLayout({"bvp": np.arange(80)[None]}), wave)
    assert found.tolist() == [[5, -2, -1, 2, 7, 6, 1.0]]


def test_p4_learns_real_people_and_not_shuffled_ones(torch, real):
    model, release = replace(MODELS["p4"], steps=60), real.release
    assert rate(model(release, seed=0), real.known) > 0.3
    shuffled = replace(release, values=np.random.default_rng(0).permutation(release.values))
    assert rate(model(shuffled, seed=0), real.known) < 0.2


@pytest.mark.parametrize(
    ("name", "least"), [("b1", 0.3), ("b2", 0.3), ("b3", 0.15), ("b4", 0.2), ("compact", 0.7)]
)
def test_the_others_learn_real_people(torch, real, name, least):
    assert rate(replace(MODELS[name], steps=100)(real.release.thinned(200, 0), seed=0), real.known) > least


def test_networks_are_made_without_the_global_generator(torch):
    from wearaudit.attacks.deep.isolation import SeededLayers

    state = torch.get_rng_state()
    with SeededLayers(3):
        weights = torch.nn.Linear(4, 4).weight
        assert torch.equal(torch.get_rng_state(), state)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(3)
        assert torch.equal(torch.nn.Linear(4, 4).weight, weights)


def test_overlapping_fits_leave_the_number_of_threads_as_it_was(torch):
    from wearaudit.attacks.deep.isolation import one_thread

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        first, second = one_thread(), one_thread()
        with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other, ThreadPoolExecutor(1) as later:
            one.submit(first.__enter__).result()
            other.submit(second.__enter__).result()
            one.submit(first.__exit__, None, None, None).result()
            assert other.submit(torch.get_num_threads).result() == 1
            other.submit(second.__exit__, None, None, None).result()
            assert later.submit(torch.get_num_threads).result() == 3
    finally:
        torch.set_num_threads(before)
