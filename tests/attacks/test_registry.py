"""The contract that every attack keeps."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wearaudit.attacks.registry import ATTACKS
from wearaudit.extending import NamedAttack, check_attack

# `pulse` and the attacks on clips need real channels, and are tested on those.
GENERAL = {name: entry.fit for name, entry in ATTACKS.items() if entry.takes != "clips" and name != "pulse"}
every_attack = pytest.mark.parametrize("attack", GENERAL.values(), ids=GENERAL)
VALUES = st.sampled_from([0.0, 1.0, 2.0, -3.5, 1e12, 1e-12, np.nan])
ROWS = st.tuples(VALUES, VALUES, st.sampled_from([0, 1, 2, np.nan]))


@every_attack
def test_it_beats_chance_repeats_and_scores_rows_alone(attack):
    assert check_attack(NamedAttack("tried", attack)) > 0.3


@every_attack
@settings(max_examples=20)
@given(st.lists(st.lists(ROWS, min_size=1, max_size=14), min_size=2, max_size=4), st.lists(ROWS, min_size=1))
def test_awkward_data_give_finite_scores(samples_of, attack, people, known):
    scores = attack(samples_of(people, categories=[2]), seed=0)(np.array(known, float))
    assert scores.shape == (len(known), len(people))
    assert np.isfinite(scores).all()


def awkward_columns(rng, days):
    level, turn = rng.gamma(4, 10, days), rng.random(days) < 0.5
    return {
        "plain": level * 100,
        "empty": np.full(days, np.nan),
        "constant": np.ones(days),
        "zero on some days": level * turn,
        "zero on the others": level * ~turn,
        "missing on some days": np.where(turn, np.nan, level),
        "missing on the others": np.where(turn, level, np.nan),
        "negative": -level,
        "once": np.where(np.arange(days) == 0, level, np.nan),
        "only late": np.where(np.arange(days) > days // 2, level, np.nan),
    }


@every_attack
@settings(max_examples=15)
@example(["plain", "zero on some days", "zero on the others"], 1)
@example(["empty"], 0)
@given(
    st.lists(st.sampled_from(list(awkward_columns(np.random.default_rng(0), 1))), min_size=1, max_size=5),
    st.integers(0, 99),
)
def test_empty_constant_and_exclusive_columns_give_finite_scores(samples_of, attack, kinds, seed):
    rng = np.random.default_rng(seed)
    people = [np.column_stack(list(map(awkward_columns(rng, 24).get, kinds))) for _ in range(5)]
    scores = attack(samples_of(people), seed=0)(np.vstack([people[0], np.ones(len(kinds))]))
    assert np.isfinite(scores).all()
