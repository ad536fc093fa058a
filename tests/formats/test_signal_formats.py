"""The contract that every format of signals keeps."""

import pickle

import numpy as np
import polars as pl
import pyreadstat
import pytest

from wearaudit.data.recording import UNITS
from wearaudit.formats import read
from wearaudit.formats.sheets.general import FORMATS

START, RATE = 1_700_000_000, 32


def write_e4(folder, acc):
    rows = [[START] * 3, [RATE] * 3, *(acc * 64).astype(int).tolist()]
    (folder / "ACC.csv").write_text("".join(f"{x},{y},{z}\n" for x, y, z in rows))


def table_writer(name, write):
    def to_file(folder, acc):
        time = START * 10**6 + np.arange(len(acc)) * 10**6 // RATE
        write(pl.DataFrame({"time": time, "x": acc[:, 0], "y": acc[:, 1], "z": acc[:, 2]}), folder / name)

    return to_file


WRITERS = {
    "Empatica E4": write_e4,
    "CSV": table_writer("acc.csv", pl.DataFrame.write_csv),
    "Excel": table_writer("acc.xlsx", pl.DataFrame.write_excel),
    "Parquet": table_writer("acc.parquet", pl.DataFrame.write_parquet),
    "SPSS": table_writer("acc.sav", pyreadstat.write_sav),
    "Stata": table_writer("acc.dta", pyreadstat.write_dta),
    "SAS": table_writer("acc.xpt", pyreadstat.write_xport),
}


@pytest.mark.parametrize("name", ["Empatica E4", *(known.name for known in FORMATS)])
def test_gives_the_recordings_that_a_study_promises(tmp_path, name):
    rng = np.random.default_rng(0)
    truth = {person: rng.integers(-9, 9, (96, 3)) / 64 + [0, 0, 1] for person in ("P01", "P02")}
    for person, acc in truth.items():
        (tmp_path / person).mkdir()
        WRITERS[name](tmp_path / person, acc)
    study = read([tmp_path])
    assert (study.tables, [recording.person for recording in study.recordings]) == ((), list(truth))
    assert not any("P0" in note.text or str(tmp_path) in note.text for note in study.notes)
    for recording in pickle.loads(pickle.dumps(study.recordings)):
        signals = recording.load()
        assert tuple(signals) == recording.channels == ("acc",)
        acc = signals["acc"]
        assert (acc.rate, acc.start, acc.unit, acc.values.dtype) == (RATE, START, UNITS["acc"], np.float32)
        np.testing.assert_array_equal(acc.values, truth[recording.person])
    for file in (tmp_path / "P01").iterdir():
        file.unlink()
    assert study.recordings[0].load() == {}
