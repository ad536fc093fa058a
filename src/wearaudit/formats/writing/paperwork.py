"""The papers that go with every release."""

from wearaudit.data.spreadsheets import safe_csv
from wearaudit.formats.descriptor import DESCRIPTOR
from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.codebook import codebook
from wearaudit.formats.writing.data_package import data_package
from wearaudit.formats.writing.note import note, what_it_is
from wearaudit.formats.writing.release import Written


def write_paperwork(written: Written, about: About) -> None:
    """Add README.md, codebook.csv and datapackage.json. Every count in them is one of the release."""
    papers = {
        "README.md": note(written, about).encode(),
        "codebook.csv": safe_csv(codebook(written, about)).encode(),
        DESCRIPTOR: data_package(written, about, what_it_is(about)),
    }
    for name, content in papers.items():
        with (written.folder / name).open("xb") as file:
            file.write(content)
