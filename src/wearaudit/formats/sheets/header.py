"""Finds the column names among the first rows of a grid of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache
from itertools import zip_longest

from wearaudit.data.errors import InputError
from wearaudit.formats import names

ROWS = 60  # searched for the header
_QUALTRICS_TITLES = 10  # rows that a user may have put above its header
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}[- ][^\W\d]{3,9}\.?[- ]\d{2}")
_DATE_ALONE = re.compile(rf"{_DATE.pattern}|(?:19|20)\d\d[01]\d[0-3]\d$|[^\W\d]{{3,9}} \d{{1,2}},? \d{{4}}$")
_SHEET_CLOCK = re.compile("1899-12-3[01] ")  # how a workbook holds a time of day
_UNIX_TIME = re.compile(r"1\d{9,18}(\.\d+)?|1\.\d+[eE]\+?0?9")
_SERIAL = re.compile(r"4\d{4}")  # a spreadsheet's number for a day of 2009 to 2036
_QUESTION = re.compile(r"Q(ID)?\d+")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,\s]*([eE][-+]?\d+)?$")

FilledRows = list[tuple[int, Sequence[str]]]  # the rows that are not empty, each after its place


@dataclass(frozen=True)
class Header:
    """The column names, the row that holds them, and the row where the data begin."""

    cells: tuple[str, ...]
    row: int
    body: int

    def titles(self, grid: Sequence[Sequence[str]]) -> tuple[tuple[str, ...], ...]:
        """The rows that are neither names nor data: those above the header, and any of units below it."""
        return tuple(map(tuple, (*grid[: self.row], *grid[self.row + 1 : self.body])))

    @cached_property
    def known(self) -> int:
        """How many of the two that tables of records have are named: a time and a person."""
        timed = any(names.is_time(cell) or _DATE_ALONE.match(cell) for cell in self.cells)
        return timed + any(map(names.is_person, self.cells))


def find_header(grid: Sequence[Sequence[str]]) -> Header | None:
    """The row of names that data follow, below any titles and above any row of units."""
    rows = [(place, row) for place, row in enumerate(grid) if "".join(row).strip()]
    if special := _of_qualtrics(rows) or _of_dates(rows):
        return special
    found: list[Header] = []
    for i, (place, row) in enumerate(rows):
        if _filled(row) < 2 or not _holds_names(row):
            continue
        below = [_holds_data(other) for _, other in rows[i + 1 : i + 3]]
        if found and not any(below):
            continue
        has_units = below == [False, True] and not _has_id(row, rows[i + 1][1], rows[i + 2][1])
        body = rows[i + 1][0] + 1 if has_units else place + 1
        found.append(Header(tuple(cell.strip() for cell in row), place, body))
        if below[:1] == [True] and found[-1].known and _filled(row) >= _filled(rows[i + 1][1]):
            break
    return max(found, key=lambda header: (header.known, _filled(header.cells)), default=None)


@lru_cache(maxsize=2**10)
def plain_header(row: tuple[str, ...]) -> Header | None:
    """The header that a first row is if a dated row follows it: every cell is a name, and one is a time's.

    R and pandas leave the first empty, above their row numbers.
    """
    cells = tuple(cell.strip() for cell in row)
    if all(cells[1:]) and _filled(cells) > 1 and _holds_names(cells) and any(map(names.is_time, cells)):
        return Header(cells, row=0, body=1)
    return None


def check_headless(name: str, grid: Sequence[Sequence[str]]) -> None:
    """Refuse dated rows without names: to pass them over as no table would understate the risk."""
    if holds_dates(grid):
        raise InputError(f"{name} has no header row. Add a first row that names the columns.")


def are_timed_records(header: Header, row: Sequence[str], following: Sequence[str]) -> bool:
    """Whether both rows have a date, or else a Unix time under the name of a time."""
    return are_dated_records(row, following) or any(
        names.is_time(name) and _UNIX_TIME.fullmatch(cell) and _UNIX_TIME.fullmatch(below)
        for name, cell, below in zip(header.cells, row, following, strict=False)
    )


def are_dated_records(row: Sequence[str], following: Sequence[str]) -> bool:
    """Whether the row's first date has another right below it."""
    place = next((i for i, cell in enumerate(row) if _DATE_ALONE.match(cell.strip())), None)
    return place is not None and place < len(following) and _DATE.match(following[place].strip()) is not None


def holds_dates(grid: Sequence[Sequence[str]]) -> bool:
    """Whether half of the rows have a date, as records do and a list of settings does not."""
    dated = [any(_DATE.match(cell.strip()) for cell in row) for row in grid if _filled(row) > 1]
    return any(dated) and 2 * sum(dated) >= len(dated)


def _of_qualtrics(rows: FilledRows) -> Header | None:
    """Qualtrics writes three rows: the names, the questions, and the ids that it imports them by."""
    for (place, row), (_, questions), (last, ids) in zip(
        rows[:_QUALTRICS_TITLES], rows[1:], rows[2:], strict=False
    ):
        if 2 * sum(cell.startswith('{"ImportId"') for cell in ids) > len(ids):
            # Q1 says nothing, so a question that asks only for the participant's id stands in its place.
            pairs = zip_longest(row, questions[: len(row)], fillvalue="")
            cells = [
                text if names.is_person(text) and _QUESTION.fullmatch(name) else name for name, text in pairs
            ]
            return Header(tuple(cell.strip() for cell in cells), place, last + 1)
    return None


def _of_dates(rows: FilledRows) -> Header | None:
    """A row of mostly dates names the columns if it is the only one with any, and numbers stand below them."""
    for n, (place, written) in enumerate(rows):
        if not any(map(_may_name_a_day, written)):
            continue
        row = _with_serials_as_dates(written)
        columns = [i for i, cell in enumerate(row) if _DATE_ALONE.match(cell.strip())]
        if n + 1 < len(rows) and are_dated_records(row, rows[n + 1][1]):
            break
        if len(columns) > 1 and 2 * len(columns) >= _filled(row):
            below = [other[i].strip() for _, other in rows[n + 1 :] for i in columns if i < len(other)]
            numbers = sum(bool(_NUMBER.match(cell)) and not _DATE_ALONE.match(cell) for cell in below)
            if 2 * numbers > _filled(below) and not any(map(_DATE.match, below)):
                cells = [cell.strip() for cell in row]
                # A pivot table leaves its corner empty.
                return Header((cells[0] or "id", *cells[1:]), place, place + 1)
    return None


def _with_serials_as_dates(row: Sequence[str]) -> Sequence[str]:
    """A spreadsheet saves unformatted dates as numbers of days. Three or more in a row are no measurements."""
    days = [int(cell) for cell in row if _SERIAL.fullmatch(cell)]
    if len(days) < 3 or days != list(range(days[0], days[0] + len(days))):
        return row
    written = {str(day): str(date(1899, 12, 30) + timedelta(day)) for day in days}
    return [written.get(cell, cell) for cell in row]


def _has_id(header: Sequence[str], row: Sequence[str], following: Sequence[str]) -> bool:
    """Whether a row without numbers is someone's all the same, as an enrolment form's may be."""
    cells = [
        (cell.strip(), other.strip())
        for name, cell, other in zip(header, row, following, strict=False)
        if names.is_person(name)
    ]
    return any(cell and (cell == other or re.search(r"\d", cell)) for cell, other in cells)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _holds_data(row: Sequence[str]) -> bool:
    return any(_DATE.match(cell.strip()) or _is_number(cell) for cell in row)


def _holds_names(row: Sequence[str]) -> bool:
    if any(map(_is_date, row)):
        return False
    return any(map(names.is_time, row)) or 2 * sum(map(_is_number, row)) < _filled(row)


# The same cells recur in the first rows of each of a study's files, so the answers for them are kept.
@lru_cache(maxsize=2**14)
def _is_number(cell: str) -> bool:
    return _NUMBER.match(cell.strip()) is not None


@lru_cache(maxsize=2**14)
def _is_date(cell: str) -> bool:
    return _DATE.match(cell.strip()) is not None and not _SHEET_CLOCK.match(cell)


@lru_cache(maxsize=2**14)
def _may_name_a_day(cell: str) -> bool:
    return bool(_DATE_ALONE.match(cell.strip()) or _SERIAL.fullmatch(cell))
