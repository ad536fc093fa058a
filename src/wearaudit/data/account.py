"""The account of a study's input: every file, column and row, what became of it, and how it was written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

# audited: its values are in the study. identifier: it is a direct identifier. harmless: it was shown to say
# nothing about a person. excluded: the user said that it will not be shared. unseen: none of these.
PartFate = Literal["audited", "identifier", "harmless", "excluded", "unseen"]
Role = Literal["person", "time", "measure", "attribute", "sensitive", "identifier", "drop"]
ValueType = Literal["integer", "float", "boolean", "text", "date", "time of day"]
# plain: a row for each person and time. reshaped: a table that was turned into such, as a long one is.
# export: part of a device's or an app's own files. signals: a row every second or faster.
Shape = Literal["plain", "reshaped", "export", "signals"]
Timing = Literal["dated", "by visit", "undated"]

PERSON_MARK = "{person}"
# Spellings of times that are no strftime format.
DAY_NUMBERS, VISITS, SPREADSHEET_DAYS, NATIVE = "day numbers", "visits", "spreadsheet days", "native"
UNIX_TIMES = {"unix s": 1, "unix ms": 10**3, "unix us": 10**6, "unix ns": 10**9}  # ticks in a second


@dataclass(frozen=True)
class Meaning:
    """What a codebook, or the file itself, says that a column holds. `labels` pair a value with its label.

    `missing_codes` stand for no value, and values outside `limits` are impossible. Either is None if unstated.
    """

    role: Role | None = None
    type: ValueType | None = None
    unit: str = ""
    description: str = ""
    labels: tuple[tuple[str, str], ...] = ()
    missing_codes: tuple[str, ...] | None = None
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class SourceColumn:
    """A column of a source table. `header` is as the file spells it, with ids and identifiers masked.

    `name` is its name in the study: "person", "time", or that of a measure or attribute; None if it is not there.
    A table by visit beside dated ones gives an attribute for each visit, and `by_visit` pairs visit and name.
    `reason` says why a column is not audited. `stated` is what a codebook or the file says of it.

    A "time of day" is held as hours after the midnight that begins its row's day, within the 24 hours from
    `earliest_hour`, so it may be negative or over 24. A measure of type "date" is held as days after that day.
    `time_format` is a strftime format as polars writes it, or one of the spellings named in this module.
    The file holds the study's value times `divisor`. `booleans` spell false and true.

    Timestamps that are all `on_own_date`, their row's, are written on it again; likewise `on_minutes`.
    A column that follows from the row's time is `lag` seconds after it, or counts days from each person's `first_day`.
    """

    header: str
    fate: PartFate = "unseen"
    role: Role | None = None
    name: str | None = None
    reason: str = ""
    type: ValueType = "text"
    booleans: tuple[str, str] | None = None
    time_format: str | None = None
    earliest_hour: float | None = None
    on_own_date: bool = False
    on_minutes: bool = False
    lag: int | None = None
    first_day: int | None = None
    decimal_mark: str = "."
    missing_marker: str = ""
    divisor: float = 1
    unit: str = ""
    missing_codes: tuple[float, ...] = ()
    by_visit: tuple[tuple[str, str], ...] = ()
    stated: Meaning = Meaning()

    @property
    def names(self) -> list[str]:
        """All that it is called in the study."""
        return [self.name] if self.name else [name for _, name in self.by_visit]


@dataclass(frozen=True)
class Visits:
    """How visits stand for days, counted from 1 January 1970.

    Visit number i of `labels` begins on day `first_day` + i x `days`. A column of day numbers beside the visit,
    as in week 2 and day 3, starts again from `first_day` at each visit.
    """

    labels: tuple[str, ...]
    days: int = 1
    first_day: int = 1


@dataclass(frozen=True)
class SourceTable:
    """A file or a workbook's sheet. A reshaped one has a record for each table that it stands for.

    `path` leads from the study's folder, with identifiers masked. `pattern` is the same with `PERSON_MARK` in
    place of the id, and `tab` is the sheet's name likewise. `person` is set if the path says whose the rows are.
    `step` is the length of a row's period in seconds, None where the rows became attributes or were not read.
    `rows` counts the rows of each fate. `people` have rows here, from `first` to `last`.
    `source_header` is the file's own header, which differs from that of `columns` only if it was reshaped.
    """

    path: str = field(repr=False)
    pattern: str = field(repr=False)
    tab: str | None = field(repr=False)
    shape: Shape
    timing: Timing
    step: int | None
    columns: tuple[SourceColumn, ...]
    rows: dict[PartFate, int]
    source_header: tuple[str, ...] = ()
    separator: str | None = None
    visits: Visits | None = None
    person: str | None = field(default=None, repr=False)
    people: tuple[str, ...] = field(default=(), repr=False)
    first: datetime | None = field(default=None, repr=False)
    last: datetime | None = field(default=None, repr=False)


@dataclass(frozen=True)
class SourceFile:
    """A file, also one in a zip. It is audited if any of it is; its tables and the notes tell of the rest."""

    path: str = field(repr=False)
    fate: PartFate
    reason: str = ""


@dataclass(frozen=True)
class Account:
    """Every part of the input. A study that was not read from files or a frame has an empty account.

    Each kind of unseen part is also among the study's notes, with `lost` set. `secrets` are the values of the
    direct identifiers by kind, held only so that a release can be searched for them. `device_columns` are the
    channels and attributes that come from devices' own files, and from no table.
    """

    files: tuple[SourceFile, ...] = ()
    tables: tuple[SourceTable, ...] = ()
    device_columns: tuple[SourceColumn, ...] = ()
    secrets: dict[str, frozenset[str]] = field(default_factory=dict, repr=False, compare=False)

    def columns(self) -> Iterator[SourceColumn]:
        """The columns of all tables, once for tables that share them."""
        for columns in {id(table.columns): table.columns for table in self.tables}.values():
            yield from columns
        yield from self.device_columns

    def column(self, name: str) -> SourceColumn | None:
        """The first source of the study's measure or attribute `name`."""
        return next((column for column in self.columns() if name in column.names), None)

    def stated_as(self, role: Role) -> list[str]:
        """The study's names for the columns to which a codebook gives this role."""
        columns = (column for column in self.columns() if column.stated.role == role)
        return list(dict.fromkeys(name for column in columns for name in column.names))

    def __repr__(self) -> str:
        return f"<account of {len(self.files):,} files and {len(self.tables):,} tables>"
