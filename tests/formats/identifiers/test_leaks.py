import polars as pl
import pytest

from wearaudit.formats import find_leaks, read_frame

NAMES = ["Anna Quuxley", "May Long", "Will Day", "Bo Zorbaton", "Rose White", "Cy Wumpini"]
CLEAN = "id,date,steps,race\nR-1,2024-01-30,7654323,White\nR-2,1961-02-03,4,White\n"


def original(ids):
    frame = pl.DataFrame(
        {
            "id": ids,
            "name": NAMES,
            "email": [f"w{i}@example.org" for i in range(6)],
            "dob": [f"196{i}-02-03" for i in range(6)],
            "mrn": [f"{7_654_321 + i}" for i in range(6)],
            "city": ["Quuxton"] * 6,
            "race": ["White"] * 6,
        }
    )
    days = pl.DataFrame({"date": ["2024-01-30", "2024-01-31"], "steps": [1, 2]})
    return read_frame(frame.join(days, how="cross"))


LONG, NUMBERS = original([f"ZQ-10{i}" for i in range(6)]), original(list(range(1, 7)))


@pytest.mark.parametrize("study", [LONG, NUMBERS])
def test_ordinary_words_numbers_and_categories_are_no_leak(folder, study):
    prose = "# Day 1\nYou may find 3 long days. Will it hold? White, 1962-02-03, ZQ-1011 and Annabel.\n"
    assert find_leaks(study, folder({"wave_1/3.12.16.csv": CLEAN, "README.md": prose, "empty.csv": ""})) == []


@pytest.mark.parametrize(
    ("name", "text", "secret"),
    [
        ("days.csv", CLEAN + "zq-103,2024-01-30,1,\n", "103"),
        ("days.csv", CLEAN + "R-3,2024-01-30,1,like ZQ103\n", "103"),
        ("days.csv", CLEAN + "R-3,2024-01-30,1,QUUXLEY's phone\n", "quuxley"),
        ("days.csv", CLEAN + "R-3,2024-01-30,1,7654323\n", "7654323"),
        ("days.csv", CLEAN + "R-3,2024-01-30,1,1962-02-03\n", "1962"),
        ("days.csv", "id,date\nR-3,2024-01-30,1,,,ragged,Quuxton\n", "quuxton"),
        ("days.csv", "id,floors (ZQ-103 excluded)\nR-1,1\n", "103"),
        ("README.md", "Thanks to May Long.", "long"),
        ("datapackage.json", '{"contact": "w2@example.org"}', "w2@"),
        ("ZQ-103/days.csv", CLEAN, "103"),
        ("anna_quuxley.csv", CLEAN, "quuxley"),
    ],
)
@pytest.mark.parametrize("block", [1, 2**22])
def test_each_planted_leak_is_found_and_not_repeated(folder, monkeypatch, block, name, text, secret):
    monkeypatch.setattr("wearaudit.formats.sheets.cells.BLOCK", block)
    messages = find_leaks(LONG, folder({name: text}))
    assert len(messages) == 1
    assert secret not in messages[0].lower()


@pytest.mark.parametrize("contents", [{"days.csv": CLEAN + "4,2024-01-30,1,\n"}, {"subject_4.csv": CLEAN}])
def test_numeric_ids_count_in_the_person_column_and_in_file_names(folder, contents):
    assert len(find_leaks(NUMBERS, folder(contents))) == 1


def test_parquet_and_zips_are_searched(folder, zipped):
    root = folder({"all.zip": zipped({"note.txt": "Zorbaton"})})
    frame = pl.DataFrame({"id": [4], "steps": [1.5], "who": pl.Series(["Wumpini"], dtype=pl.Categorical)})
    frame.write_parquet(root / "days.parquet")
    assert [message.partition(" holds")[0] for message in find_leaks(NUMBERS, root)] == [
        "all.zip: its text",
        "days.parquet: column 1",
        "days.parquet: column 3",
    ]
