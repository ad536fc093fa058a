import gc
import pickle
from functools import partial

import numpy as np
import pytest

from wearaudit.formats import read
from wearaudit.formats.sheets import general
from wearaudit.formats.signals import kept


@pytest.fixture(autouse=True)
def room_for_1000_bytes(monkeypatch):
    gc.collect()
    monkeypatch.setattr(kept, "MOST_BYTES", kept._used + 1_000)


def keep(size, files=()):
    return kept.until_loaded("kept", size, partial(str, "decoded"), files)


def test_what_is_kept_is_handed_over_once_and_frees_its_room():
    first, second = keep(600), keep(600)
    assert (second(), first(), first()) == ("decoded", "kept", "decoded")
    assert keep(1_000)() == "kept"


def test_a_dropped_study_frees_its_room():
    load = keep(1_000)
    assert not kept.has_room(1)
    del load
    assert kept.has_room(1_000)


def test_a_worker_is_sent_no_samples():
    load = keep(1)
    assert (pickle.loads(pickle.dumps(load))(), load()) == ("decoded", "kept")


@pytest.mark.parametrize("member", ["", "P01/acc.csv"])
@pytest.mark.parametrize("change", [lambda file: file.write_text("longer"), lambda file: file.unlink()])
def test_a_file_or_zip_that_has_changed_is_decoded_again(tmp_path, member, change):
    file = tmp_path / "data"
    file.write_text("old")
    before, after = keep(1, [file / member]), keep(1, [file / member])
    assert before() == "kept"
    change(file)
    assert after() == "decoded"


def test_a_study_keeps_only_what_fits_and_gives_the_same_samples_either_way(folder, monkeypatch):
    table = "time_ms,ibi_ms,temp_f\n" + "".join(f"{i * 500},{800 + i},{90 + i / 10}\n" for i in range(30))
    study = read([folder({f"P{person}.csv": table for person in range(10)})])
    opened, read_sheets = [], general.read_sheets
    monkeypatch.setattr(general, "read_sheets", lambda *given: opened.append(given) or read_sheets(*given))
    first, *others = (recording.load() for recording in study.recordings)
    assert len(opened) == 10 - 1_000 // kept.size_of(first.values()) < 10
    np.testing.assert_allclose(first["temp"].values, (58 + np.arange(30) / 10) * 5 / 9, rtol=1e-6)
    for other in others:
        for name, signal in first.items():
            np.testing.assert_array_equal(other[name].values, signal.values)
