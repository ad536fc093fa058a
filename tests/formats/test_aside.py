import io
import json

import polars as pl
import pytest
import xlsxwriter

import wearaudit
from wearaudit.formats import read

DAILY = (
    "id,date,steps\nZQ101,2024-01-30,4321\nZQ101,2024-01-31,8765\nZQ102,2024-01-30,1\nZQ102,2024-01-31,2\n"
)
RELEASED = DAILY.replace("ZQ10", "R-")
DESCRIPTOR = json.dumps({"name": "r-1", "wearaudit": {"synthetic": True}})
OLD_NOTE = "# About\n\nThese wearable data were changed by wearaudit to make the people in them harder to pick out.\n"


def fate(study, name):
    return {file.path: file.fate for file in study.account.files}[name]


@pytest.mark.parametrize("name", ["README.txt", "notes.md", ".contacts", ".old/list.csv", "clean.R"])
@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("ZQ101 Anna Quuxley anna@example.org +44 7700 900123\n", {"name", "e-mail address", "phone number"}),
        ("Hello.\n\nZQ102: Anna Quuxley (left in May)\n", {"name"}),
        ("# Participant contacts\n\n- anna@example.org\n", {"e-mail address"}),
        ("Contacts:\nanna@example.org\nbo@example.org\ncy@example.org\n", {"e-mail address"}),
    ],
)
def test_contacts_in_files_that_are_not_data(study, marked, name, text, kinds):
    found = study({"daily.csv": DAILY, name: text})
    marked(found, "quuxley", "anna@", "900123")
    assert {identifier.kind for identifier in found.identifiers} == kinds
    assert fate(found, name) == "identifier"


def test_word_documents_are_searched(study, zipped):
    body = "<w:p><w:r><w:t>ZQ101 anna@</w:t></w:r><w:r><w:t>example.org</w:t></w:r></w:p>"
    found = study({"daily.csv": DAILY, "readme.docx": zipped({"word/document.xml": body})})
    assert [identifier.kind for identifier in found.identifiers] == ["e-mail address"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "ZQ102 was pregnant from the second week.\n"),
        ("README.pdf", "%PDF-1.7 compressed"),
        (".backup.csv", "date,steps\n2024-01-30,1\n2024-01-31,2\n"),
        (".RData", b"\x1f\x8b\0\0\0\0\0binary"),
        (".git/objects/ab/cdef", "an earlier version"),
        ("results.json", '{"ZQ101": 0.4}'),
    ],
)
def test_what_cannot_be_shown_harmless_is_unseen(study, lost, name, text):
    found = study({"daily.csv": DAILY, name: text})
    assert name.partition("/")[0] in lost(found)
    assert found.people == ["ZQ101", "ZQ102"]


def test_ordinary_paperwork_and_litter_raise_no_alarm(study, lost):
    readme = (
        "# The Walking Study\n\nParticipants are ZQ101 to ZQ102, in files such as raw/ZQ101.csv.\n\n"
        "## Authors\nJane Doe, jane@example.org\n\nContact: office@example.org, +44 20 7946 0000\n"
    )
    found = study(
        {
            "daily.csv": DAILY,
            "README.md": readme,
            "LICENSE": "Copyright Jane Doe\njane@example.org\n",
            "columns.csv": "file,name,role\ndaily.csv,date,time\ndaily.csv,id,person\n",
            "Walk_DataDictionary_2024-01-01.csv": "Variable / Field Name,Form Name\nname,intake\n",
            ".DS_Store": b"\0\0\0\1Bud1",
            ".gitignore": "*.tmp\n",
            "__MACOSX/._all.zip": b"\0\5\x16\7\0",
            "out/report.html": '<meta name="generator" content="wearaudit"><path d="M 012 345 678">',
        }
    )
    assert (found.identifiers, lost(found)) == ((), "")
    assert {file.fate for file in found.account.files} == {"audited", "harmless"}


@pytest.mark.parametrize("paper", [{"datapackage.json": DESCRIPTOR}, {"README.md": OLD_NOTE}])
def test_an_earlier_release_is_not_more_people(folder, lost, paper):
    release = {"daily.csv": RELEASED, "codebook.csv": "file,column,role\ndaily.csv,date,time\n"} | paper
    contents = {f"out/release/{name}": text for name, text in release.items()}
    root = folder(contents | {"daily.csv": DAILY, "out/private/key.csv": "pseudonym,person\nR-1,ZQ101\n"})
    whole, alone, with_key = (read([path]) for path in (root, root / "out/release", root / "out"))
    assert (whole.people, lost(whole)) == (["ZQ101", "ZQ102"], "")
    assert (alone.people, alone.identifiers, lost(alone)) == (["R-1", "R-2"], (), "")
    assert lost(with_key).endswith("key.csv")


def test_data_that_were_put_into_a_release_are_still_read(study):
    results = json.dumps({"schema": 1, "data": {}, "checksums": {"daily.csv": "0", "README.md": "0"}})
    release = {"daily.csv": RELEASED, "README.md": OLD_NOTE, "more.csv": DAILY.replace("ZQ10", "ZQ20")}
    contents = {f"out/release/{name}": text for name, text in release.items()}
    found = study(contents | {"daily.csv": DAILY, "out/results.json": results})
    assert found.people == ["ZQ101", "ZQ102", "ZQ201", "ZQ202"]


def test_a_hidden_file_that_is_named_is_data(folder):
    assert read([folder({".daily.csv": DAILY}) / ".daily.csv"]).people == ["ZQ101", "ZQ102"]


@pytest.mark.parametrize(
    ("lines", "identifiers", "is_lost"),
    [
        (["ZQ101 anna@example.org"], 1, False),
        (["Notes", "ZQ102 broke a leg"], 0, True),
        (["Collected in 2024", "Questions to office@example.org"], 0, False),
    ],
)
def test_a_workbooks_sheets_with_no_table_are_searched(study, lost, lines, identifiers, is_lost):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        pl.read_csv(DAILY.encode()).write_excel(book, "days")
        notes = book.add_worksheet("notes")
        notes.write_column(0, 0, lines)
        notes.hide()
    found = study({"book.xlsx": data.getvalue()})
    assert (len(found.identifiers), bool(lost(found))) == (identifiers, is_lost)


@pytest.mark.parametrize(
    ("first", "text", "found"),
    [(10, "101 Anna Quuxley\n102 Bo Zorbaton\n", 1), ("", "1 Strongly Agree\n2 Somewhat Agree\n", 0)],
)
def test_a_roll_of_numbers_and_names(study, first, text, found):
    assert len(study({"daily.csv": DAILY.replace("ZQ10", str(first)), "README": text}).identifiers) == found


def test_the_first_page_names_what_is_unseen(folder):
    result = wearaudit.audit(
        folder({"daily.csv": DAILY, "scan.png": b"\x89PNG"}), scenario="took-part", jobs=1
    )
    assert "unseen: 1 file in a format that is not read." in repr(result)


def test_an_ordinary_study_folder_gets_a_clear_account(study):
    found = study(
        {
            "data/daily.csv": "id,date,steps\nZQ101,2024-01-13,1\nZQ102,2024-01-13,2\n",
            "README.md": "# Steps\n\nParticipants ZQ101 to ZQ102 wore a tracker.\n\nContact: lab@example.org\n",
            "docs/codebook.csv": "variable,description,unit\nid,Study id,\nsteps,Steps in the day,count\n",
            "docs/protocol.pdf": b"%PDF-1.4\n\xac\xdc",
            ".git/HEAD": "ref: refs/heads/main\n",
            ".gitignore": "*.pyc\n",
        }
    )
    fates = {file.path: file.fate for file in found.account.files}
    assert fates == {
        "data/daily.csv": "audited",
        **dict.fromkeys(["README.md", "docs/codebook.csv", ".gitignore"], "harmless"),
        **dict.fromkeys(["docs/protocol.pdf", ".git"], "unseen"),
    }
    documents, tools = (note.text for note in found.notes if note.lost)
    assert ("name only the data" in documents, "without them" in tools, found.identifiers) == (True, True, ())
