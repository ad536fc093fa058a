"""A codebook's file, ours or a REDCap data dictionary, to a `Codebook`."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from wearaudit.data.account import Meaning, Role, ValueType
from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.codebook import cells
from wearaudit.formats.codebook.book import Codebook, Row
from wearaudit.formats.sheets import delimited, excel, general
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry

T = TypeVar("T")

# The headings that each of a codebook's columns may have. The last of each line are REDCap's.
_HEADINGS = {
    "file": "file|filename|table|dataset",
    "name": "name|column|columnname|variable|variablename|field|fieldname|variablefieldname",
    "role": "role",
    "type": "type|datatype",
    "unit": "units?",
    "missing codes": "missing(codes?|values?|valuecodes?)?",
    "range": "(valid|allowed)?range|limits",
    "minimum": "min|minimum|textvalidationmin",
    "maximum": "max|maximum|textvalidationmax",
    "description": "description|label|meaning|fieldlabel",
    "labels": "(value)?labels|choicescalculationsorsliderlabels|selectchoicesorcalculations",
    "form": "formname",
    "field type": "fieldtype",
    "field note": "fieldnote",
    "validation": "textvalidationtypeorshowslidernumber",
    "identifier": "identifier",
}
_TITLE_ROWS = 60
_LARGEST = 64 * 2**20  # bytes
_LONGEST_UNIT = 16  # characters: a longer note under a REDCap field is an instruction


@dataclass(frozen=True)
class _Line:
    """A row's cells by their headings."""

    place: str
    cells: Mapping[str, str]

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "")

    def read(self, heading: str, parse: Callable[[str], T]) -> T:
        try:
            return parse(self[heading])
        except ValueError as error:
            raise InputError(f"{self.place}: {self[heading][:60]!r} under {heading} {error}.") from None

    def limits(self) -> tuple[float, float] | None:
        if self["range"]:
            return self.read("range", cells.limits)
        self.read("minimum", lambda low: cells.between(low, ""))
        return self.read("maximum", lambda high: cells.between(self["minimum"], high))


def read_codebook(path: Path) -> Codebook:
    if not path.is_file():
        raise InputError(f"--codebook {path} is no file. Write one with: wearaudit inspect --write-codebook.")
    if FileEntry(path).size() > _LARGEST:
        raise InputError(
            f"--codebook {path} is over {_LARGEST // 2**20} MB, the limit. Is it the right file?"
        )
    lines = [line for place, grid in _grids(FileEntry(path)) for line in _lines(place, grid)]
    if not lines:
        raise InputError(
            f"{path} is no codebook. It needs a header row with name and role, and a row for each column. "
            "Write one with: wearaudit inspect --write-codebook."
        )
    if "form" in lines[0].cells and "field type" in lines[0].cells:
        fields = [line for line in lines if line["field type"].lower() != "descriptive"]
        return Codebook(path, tuple(_redcap_row(line, line is lines[0]) for line in fields), complete=True)
    rows: dict[tuple[str, str], Row] = {}
    for row in map(_row, lines):
        first = rows.setdefault((names.fold(row.file), names.fold(row.name)), row)
        if first.meaning != row.meaning:
            raise InputError(f"{row.place} describes {row.name!r} again, and differently. Keep one row.")
    return Codebook(path, tuple(rows.values()))


def _grids(entry: FileEntry) -> Iterator[tuple[str, Sequence[Sequence[str]]]]:
    """The file's rows of text. A table's header is told by the numbers below it, and a codebook has none."""
    if general.is_workbook(entry.path):
        yield from ((f"{entry}, sheet {tab!r}", grid) for tab, grid in excel.grids(entry))
        return
    text = delimited.text_of(entry)
    for separator in ",;\t|":
        try:
            grid = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{entry} is not a table ({error}). Save it again as CSV or .xlsx.") from error
        if _header(grid):
            yield str(entry), grid
            return


def _header(grid: Sequence[Sequence[str]]) -> tuple[int, dict[str, int]] | None:
    """The header's row, and the place of each heading in it."""
    for number, row in enumerate(grid[:_TITLE_ROWS]):
        places = {
            heading: place
            for place, cell in reversed(list(enumerate(row)))
            for heading, spellings in _HEADINGS.items()
            if re.fullmatch(spellings, names.key(cell))
        }
        if "name" in places and places.keys() - {"name", "file"}:
            return number, places
    return None


def _lines(where: str, grid: Sequence[Sequence[str]]) -> Iterator[_Line]:
    if (header := _header(grid)) is None:
        return
    start, places = header
    limits.check_shape(where, len(grid), len(grid[start]))
    for number, row in enumerate(grid[start + 1 :], start + 2):
        texts = {heading: _text(row[place]) if place < len(row) else "" for heading, place in places.items()}
        line = _Line(f"{where}, row {number}", texts)
        if "".join(row[len(grid[start]) :]).strip():
            raise InputError(
                f"{line.place} has more cells than the header. Put quotes around those with commas."
            )
        if line["role"] and not line["name"]:
            raise InputError(f"{line.place} has a role and no name. Fill in the column's name.")
        if line["name"] and list(row) != list(grid[start]):
            yield line


def _text(cell: str) -> str:
    """Without padding, and without the apostrophe that keeps a spreadsheet from running it."""
    return re.sub(r"^'(?=[-+=@])", "", cell.strip())


def _row(line: _Line) -> Row:
    meaning = Meaning(
        role=line.read("role", cells.role),
        type=line.read("type", cells.value_type),
        unit=line["unit"],
        description=line["description"],
        labels=cells.labels(line["labels"]),
        missing_codes=line.read("missing codes", cells.missing_codes),
        limits=line.limits(),
    )
    return Row(line["file"], line["name"], meaning, line.place)


def _redcap_row(line: _Line, is_first: bool) -> Row:
    """The first field is the record's id. Other roles are left to the reader, but for what is marked."""
    kind, validation = line["field type"].lower(), line["validation"].lower()
    marked = line["identifier"].lower() in ("y", "yes", "true", "1")
    identifying = (
        marked or kind in ("notes", "file") or re.match("email|phone|zipcode|postalcode|ssn|mrn", validation)
    )
    value_type: ValueType | None = None
    if kind == "text" and validation.startswith(("integer", "number")):
        value_type = "integer" if validation == "integer" else "float"
    labels = cells.labels(line["labels"]) if kind in ("radio", "dropdown", "checkbox") else ()
    fixed = {"yesno": (("0", "No"), ("1", "Yes")), "truefalse": (("0", "False"), ("1", "True"))}
    description = " ".join(re.sub(r"<[^<>]*>", " ", line["description"]).split())
    role: Role | None = "identifier" if identifying else None
    meaning = Meaning(
        role="person" if is_first else role,
        type=value_type,
        unit=line["field note"] if value_type and len(line["field note"]) <= _LONGEST_UNIT else "",
        description=description,
        labels=fixed.get(kind, labels),
        limits=line.limits() if value_type else None,
    )
    # An export "with labels" has the descriptions for its header.
    return Row("", line["name"], meaning, line.place, alias=description)
