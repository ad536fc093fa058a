"""A format that a researcher adds, with public names alone."""

import json
import pickle

import polars as pl
import pytest

from wearaudit import InputError
from wearaudit.formats import FileEntry, check_format, read


class Band:
    """One JSON record a line, in files called *.band."""

    name = "Band"

    def recognises(self, file: FileEntry) -> bool:
        return file.path.suffix == ".band"

    def read(self, file: FileEntry) -> pl.DataFrame:
        try:
            return pl.read_ndjson(file.read())
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{file.path} is damaged. Export it again.") from error


def band(records):
    return "\n".join(map(json.dumps, records))


DAYS = band({"date": f"2024-01-0{day}", "steps": day, "email": "a@example.org"} for day in (1, 2))
PULSE = band({"timestamp": 1_700_000_000 + i / 4, "eda": i / 8} for i in range(40))


def test_its_frames_get_the_rules_of_every_table(study, zipped, marked):
    found = study({"p01.band": DAYS, "more.zip": zipped({"p02.band": DAYS})}, formats=[Band()])
    assert (found.people, found.columns) == (["p01", "p02"], ["steps"])
    assert marked(found, "a@example.org") == {"email": "e-mail address"}
    assert [file.fate for file in found.account.files] == ["audited", "audited"]


def test_its_signals_load_in_another_process(folder):
    (recording,) = check_format(Band(), folder({"p01.band": PULSE}) / "p01.band").recordings
    signal = pickle.loads(pickle.dumps(recording)).load()["eda"]
    assert (signal.rate, signal.values[8]) == (4, 1)


def test_the_contract_names_what_is_wrong(folder):
    labelled = band({"timestamp": 1_700_000_000 + i / 4, "eda": i / 8, "label": "rest"} for i in range(40))
    root = folder({"p01.band": labelled, "p02.band": "{", "p03.csv": "date,steps\n2024-01-01,1\n"})
    for name, cause in (("p01.band", "not audited"), ("p02.band", "damaged"), ("p03.csv", "not recognise")):
        with pytest.raises(InputError, match=cause):
            check_format(Band(), root / name)
    for wrong in (Band, object()):
        with pytest.raises(InputError, match="`recognises`"):
            read([root], formats=[wrong])
