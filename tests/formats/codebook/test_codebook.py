import csv
import io
import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app
from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.formats.codebook import cells
from wearaudit.samples.attributes import separate

DAILY = "centre,kid,when,TotalSteps,mood,xq,ward,email\n" + "".join(
    f"{'ns'[p % 2]},{p // 2},2024-01-{d + 10},{1000 * p + d},{7 if d == 3 else d % 3},{50_000 + 313 * p},{p % 3},"
    f"w{p}@example.org\n"
    for p in range(12)
    for d in range(8)
)
BOOK = [
    ["file", "name", "role", "type", "unit", "missing codes", "range", "description", "labels"],
    ["", "centre", "person", "", "", "", "", "", ""],
    ["", "kid", "person", "", "", "", "", "", ""],
    ["daily.csv", "when", "time", "date", "", "", "", "", ""],
    ["", "steps", "measure", "integer", "", "", "0 to 11005", "Steps, by the wrist", ""],
    ["", "mood", "sensitive", "", "", "7; -1", "", "Stimmung (müde)", "0 = low; 1 = so, so"],
    ["", "xq", "attribute", "", "µg", "", "", "", ""],
    ["", "ward", "", "text", "", "", "", "", ""],
    ["", "email", "drop", "", "", "", "", "", ""],
]


def as_csv(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


def as_workbook(rows):
    data = io.BytesIO()
    pl.DataFrame(rows[1:], rows[0], orient="row").write_excel(data, position="B3")
    return data.getvalue()


@pytest.fixture
def described(folder, tmp_path):
    def load(book, files=None, name="book.csv"):
        (tmp_path / name).write_bytes(book.encode() if isinstance(book, str) else book)
        return read([folder(files or {"daily.csv": DAILY})], codebook=tmp_path / name)

    return load


@pytest.mark.parametrize(
    ("name", "book"),
    [
        ("book.csv", as_csv(BOOK)),
        ("book.csv", ("sep=;\n" + as_csv([*BOOK[:3], [""] * 9, *BOOK[3:]], ";")).encode("cp1252")),
        (
            "book.txt",
            as_csv([["Our codebook"], [], [c.title() for c in BOOK[0]], *BOOK[1:]], "\t").encode("utf-16"),
        ),
        ("book.xlsx", as_workbook(BOOK)),
    ],
    ids=["csv", "windows", "unicode", "workbook"],
)
def test_each_role_and_statement_takes_effect(described, name, book):
    study = described(book, name=name)
    frame = study.tables[0].frame
    assert (len(study.people), study.people[0], study.identifiers) == (12, "n/0", ())
    assert study.columns == ["steps", "centre", "mood", "ward", "xq"]
    assert (frame["steps"].max(), frame["steps"].null_count()) == (11_005, 2)
    assert (frame["mood"].max(), frame["ward"].unique().sort().to_list()) == (2, ["0", "1", "2"])
    assert "xq" in separate(study).attributes.columns
    assert study.account.stated_as("sensitive") == ["mood"]
    mood = study.account.column("mood").stated
    assert (mood.description, mood.labels) == ("Stimmung (müde)", (("0", "low"), ("1", "so, so")))
    assert study.account.column("xq").stated.unit == "µg"
    assert not any(note.lost for note in study.notes)


def test_a_stated_identifier_is_one_and_a_stated_measure_cannot_hide_addresses(described, marked):
    book = "name,role\ncentre,person\nkid,person\nward,identifier\nemail,measure\nxq,measure\n"
    assert marked(described(book)) == {"ward": "subject field", "email": "e-mail address"}


def test_rows_are_for_their_own_files(described):
    days = "date,steps,x1\n2024-01-30,1,5\n2024-01-31,2,6\n"
    files = {f"{person}/{name}.csv": days for person in ("p1", "p2") for name in ("a", "b")}
    study = described("file,name,role\n{person}/a.csv,x1,drop\n", files)
    assert {(t.pattern, t.columns[2].fate) for t in study.account.tables} == {
        ("{person}/a.csv", "excluded"),
        ("{person}/b.csv", "audited"),
    }


def test_a_release_under_another_name_is_described_too(described):
    study = described(
        "file,name,role\ndaily.csv,kid,person\n", {"synthetic.csv": "kid,day,steps\n1,1,2\n2,2,3\n"}
    )
    assert study.people == ["1", "2"]


def test_channels_of_devices_can_be_dropped(described, e4):
    study = described("name,role\nacc,drop\n", e4("p1") | e4("p2", seed=1))
    assert [list(recording.load()) for recording in study.recordings] == [["eda"], ["eda"]]


def test_a_row_that_fits_nothing_is_named(described, texts):
    assert "emial" in texts(described(as_csv([*BOOK, ["", "emial", "identifier"]])), "suspect")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("mood,meassure,,,", r"row 4: 'meassure' under role is no role"),
        ("mood,,,2024-10-01 00:00:00,", "turned into a date"),
        ("mood,,,5 to 1,", "wrong way round"),
        ('mood,,,,"99,999"', "one number or two"),
        ("mood,attribute,,,", "changes from one"),
        ("centre,,,,", "again, and differently"),
        ("when,time,,,\nemail,,integer,,\ncentre2,,list,,", "is no type"),
        (",drop,,,", "a role and no name"),
    ],
)
def test_faults(described, row, message):
    with pytest.raises(InputError, match=message):
        described(f"name,role,type,range,missing\ncentre,person,,,\nkid,person,,,\n{row}\n")


@pytest.mark.parametrize(
    ("book", "message"), [(DAILY, "is no codebook"), ("name,role\nq,drop\n", "none of the")]
)
def test_the_wrong_file(described, book, message):
    with pytest.raises(InputError, match=message):
        described(book, {"daily.csv": "id,day,steps\na,1,2\n"})


@given(st.floats(allow_nan=False, width=32), st.floats(allow_nan=False, width=32))
def test_a_range_survives_being_written(a, b):
    ends = tuple(sorted(round(end, 3) for end in (a, b)))
    if ends[0] != math.inf and ends[1] != -math.inf and ends != (-math.inf, math.inf):
        assert cells.limits(cells.spell_limits(ends)) == pytest.approx(ends)


def test_a_written_codebook_changes_nothing_until_it_is_corrected(folder, tmp_path):
    coded = DAILY.replace(",7,", ",-99,")
    visits = "centre,kid,visit,score\n" + "".join(
        f"{s},{k},{v},{k + v}\n" for s in "ns" for k in range(6) for v in (1, 2)
    )
    root, book = folder({"daily.csv": coded, "visits.csv": visits}), tmp_path / "book.csv"
    wearaudit.inspect(root, person="centre,kid", write_codebook=book)
    rows = {
        (row["file"], row["name"]): row for row in csv.DictReader(book.read_text("utf-8-sig").splitlines())
    }
    assert [row["role"] for row in rows.values()] == [
        *("person", "person", "time", "measure", "measure", "identifier", "attribute", "identifier"),
        *("person", "person", "time", "attribute"),
    ]
    assert rows["daily.csv", "mood"]["missing codes"] == "-99"
    assert "example.org" not in book.read_text()
    guessed, stated = wearaudit.read(root, person="centre,kid"), wearaudit.read(root, codebook=book)
    assert stated.tables[0].frame.equals(guessed.tables[0].frame)
    assert stated.attributes.equals(guessed.attributes)
    assert stated.identifiers == guessed.identifiers
    with pytest.raises(InputError, match="may hold corrections"):
        wearaudit.inspect(root, write_codebook=book)


@pytest.mark.parametrize("name", ["lifesnaps", "melidos", "pmdata"])
def test_public_data_read_the_same_with_their_codebook(public, tmp_path, name):
    guessed = separate(read([public / name]))
    wearaudit.formats.write_codebook(guessed, tmp_path / "book.csv")
    stated = separate(read([public / name], codebook=tmp_path / "book.csv"))
    assert stated.tables[0].frame.equals(guessed.tables[0].frame)
    assert stated.attributes.equals(guessed.attributes)
    assert not [note for note in stated.notes if note.kind == "suspect"]


def test_sensitive_roles_feed_the_audit(folder, tmp_path):
    (tmp_path / "book.csv").write_text(as_csv(BOOK), encoding="utf-8")
    given = [str(folder({"daily.csv": DAILY})), "--codebook", str(tmp_path / "book.csv"), "--jobs", "1"]
    result = CliRunner().invoke(
        app, ["audit", *given, "--scenario", "known-days", "--out", str(tmp_path / "out")]
    )
    assert result.exit_code == 0, result.output
    assert wearaudit.load(tmp_path / "out/results.json").settings.sensitive == ("mood",)


def test_a_redcap_data_dictionary(described, marked):
    header = ["Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label"]
    header += [
        "Choices, Calculations, OR Slider Labels",
        "Field Note",
        "Text Validation Type OR Show Slider Number",
    ]
    header += ["Text Validation Min", "Text Validation Max", "Identifier?"]
    fields = [
        ["rec", "intake", "", "text", "Record", "", "", "", "", "", "y"],
        ["pet", "intake", "", "text", "Pet", "", "", "", "", "", "y"],
        ["aid", "intake", "", "checkbox", "Aids", "1, Cane | 2, Frame, wheeled", "", "", "", "", ""],
        ["worn", "daily", "", "text", "Day", "", "", "date_ymd", "2024-01-01", "", ""],
        ["dose", "daily", "", "text", "<b>Dose</b>", "", "mg", "number", "0", "10", ""],
        ["absent", "other", "", "yesno", "Not exported", "", "", "", "", "", ""],
    ]
    rows = "".join(f"{p},cat,{p % 2},2024-01-1{d},{5 * d + 1}\n" for p in range(4) for d in range(3))
    study = described(as_csv([header, *fields]), {"data.csv": "rec,pet,aid___2,worn,dose\n" + rows})
    assert (marked(study), len(study.people)) == ({"pet": "subject field"}, 4)
    assert study.tables[0].frame["dose"].head(3).to_list() == [1, 6, None]
    dose = study.account.column("dose").stated
    assert (dose.unit, dose.description) == ("mg", "Dose")
    assert study.account.column("aid___2").stated.description == "Aids: Frame, wheeled"
    assert not [note for note in study.notes if note.kind == "suspect"]
