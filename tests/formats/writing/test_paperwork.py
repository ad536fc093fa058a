import json

import frictionless
import polars as pl
import pytest

import wearaudit
from wearaudit.data.protection import Fate
from wearaudit.data.simulate_signals import simulate_signals
from wearaudit.data.study import Study
from wearaudit.formats.descriptor import is_synthetic_release
from wearaudit.formats.writing import About, write_paperwork, write_release


@pytest.fixture
def papers(tmp_path, under_pseudonyms):
    def build(file_format="csv", **about):
        tables = wearaudit.simulate(3, 4, columns=["steps", "calories"], hourly=True).tables
        source = Study(tables, recordings=simulate_signals(2, sessions=1, minutes=1).recordings)
        written = write_release(under_pseudonyms(source)[0], source, tmp_path / "release", file_format)
        write_paperwork(written, About(**about))
        return written.folder

    return build


@pytest.mark.parametrize("file_format", ["csv", "parquet", "spss"])
@pytest.mark.parametrize("licence", ["CC-BY-4.0", "Under agreement 12/3", "https://example.org/terms"])
def test_the_data_package_validates(papers, file_format, licence):
    folder = papers(file_format, synthetic=True, title="Søvn 2024", licence=licence, citation="Doe (2024)")
    report = frictionless.validate(folder / "datapackage.json")
    assert report.valid, report.flatten(["type", "note"])
    package = json.loads((folder / "datapackage.json").read_bytes())
    assert (package["title"], package["bibliographicCitation"]) == ("Søvn 2024", "Doe (2024)")
    assert licence in package["licenses"][0].values()
    assert len(package["resources"]) == sum(path.is_file() for path in folder.rglob("*")) - 3


def test_the_data_package_would_notice_a_wrong_cell(papers):
    daily = papers(synthetic=True) / "daily.csv"
    daily.write_text(daily.read_text().replace("-0", "/0", 1))
    assert frictionless.validate(daily.with_name("datapackage.json")).flatten(["type"]) == [["type-error"]]


def test_the_note_of_a_synthetic_release(papers):
    fates = [Fate("steps", "released by day"), Fate("<b>owner", "withheld: an identifier")]
    folder = papers(synthetic=True, fails=["trends"], shrunk=["steps with calories"], fates=fates)
    note = (folder / "README.md").read_text()
    assert note.startswith("# Synthetic release")
    assert "## Analyses that do not hold\n\n- trends\n" in note
    assert "Their absence is not a finding.\n\n- steps with calories\n" in note
    assert "withheld\n\n- \\<b\\>owner: withheld: an identifier\n\n" in note
    assert "Confirm every finding on the original" in note
    rows = pl.read_csv(folder / "codebook.csv").filter(file="daily.csv", column="steps")
    assert rows.select("type", "unit", "treatment").rows() == [("integer", "steps", "released by day")]
    assert all(map(is_synthetic_release, (folder, folder.parent, folder / "daily.csv")))
    assert not is_synthetic_release(folder.parent.parent)


def test_the_note_of_real_records_names_their_recipient(papers):
    folder = papers(synthetic=False, recipient="the Sleep Lab")
    note = (folder / "README.md").read_text()
    assert note.startswith("# Personal data")
    assert "personal data, for the Sleep Lab alone" in note
    assert not is_synthetic_release(folder)
