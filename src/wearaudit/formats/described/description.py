"""The terms in which a vendor's export is described.

Columns are named as the vendor writes them. Letter case, punctuation and a unit in brackets play no part,
`*` stands for any letters, and `a|b` is whichever of the two is filled. Patterns for files are regular
expressions, which are searched for in the path in lower case, with `/` between its names.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wearaudit.data.study import DAY, IdentifierKind
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.storage.entries import FileEntry

Combine = Literal["sum", "mean", "min", "max"]


@dataclass(frozen=True)
class VendorColumn:
    """Where a measure comes from. `a + b` is the sum of two columns.

    `unit` is the vendor's, unless the header states another. The measure's name says what it is converted
    to: `distance` to km, `..._minutes`, `..._kg` and `..._cm`. `combine` is how several rows of one period
    become one, where the measure's name does not say so. The unit "part of a day" is for columns that
    together fill each day, in seconds or in minutes.
    """

    names: str
    unit: str = ""
    combine: Combine | None = None


@dataclass(frozen=True)
class Time:
    """A column of dates or times, as text or in Unix time, with the time of day in `clock` if it is apart.

    It is on the wearer's clock unless `utc`. `offset` is a column that leads from UTC to that clock: an
    offset, a zone's name or the same instant in local time. `shift` seconds are added, and so are those in the
    column `after`. Empty cells are taken from `otherwise`.
    """

    column: str
    clock: str = ""
    utc: bool = False
    offset: str = ""
    shift: int = 0
    after: str = ""
    otherwise: "Time | None" = None

    @property
    def columns(self) -> str:
        """The columns of which a table needs one."""
        return f"{self.column}|{self.otherwise.columns}" if self.otherwise else self.column


@dataclass(frozen=True)
class VendorLayout:
    """One kind of table. Where two layouts give a measure for the same period, the earlier one counts.

    Which tables: those whose path matches `file` and that have the columns `has` and that of `time`. A
    `fallback` is only for tables that no other layout takes. `header` is the English header, for a vendor
    that translates the names and keeps their order.

    Which rows: those whose cells match the patterns in `only`, less those that match `skip`.

    When: `time` gives a row its period of `step` seconds; None means the rows' own epoch. `start` and `end`
    bound a row, and become the times of day `<episode>_start_hour` and `<episode>_end_hour`. `zone` only tells
    the wearer's offset from UTC.

    How the `rows` of one period become one:
    - "summary": each covers the whole period. The one that matches `prefer` is kept, or else the one with the
      highest first measure. `versions` says that this is usual, and no sign that two people were mixed.
    - "reading": totals are added and other numbers averaged. Each `source` is taken alone, and the highest
      is kept.
    - "episode": totals are added, and all else is that of the longest. Of two that overlap, one counts.

    What: `measures`, by wearaudit's names. With `by`, a `{}` in a name stands for each label in that column,
    or what `labels` calls it. `ignore` adds to the vendor's.
    Other columns keep their names after `name`, or after the group called `name` in the `file` pattern,
    unless `described_only` says that they are worked out from what is read.
    `length` and `count` name measures for the time from `start` to `end`, and for the number of rows.
    `traits` are attributes of the person. `channels` make the table one of raw signals. A table with none of
    `time` and `channels` holds settings, and is only searched for identifiers and traits.
    """

    name: str = ""
    file: str = ""
    has: tuple[str, ...] = ()
    fallback: bool = False
    header: str = ""
    only: Mapping[str, str] = field(default_factory=dict)
    skip: Mapping[str, str] = field(default_factory=dict)
    time: Time | None = None
    step: int | None = DAY
    start: Time | None = None
    end: Time | None = None
    episode: str = ""
    zone: Time | None = None
    rows: Literal["summary", "reading", "episode"] = "summary"
    prefer: Mapping[str, str] = field(default_factory=dict)
    versions: bool = False
    source: str = ""
    measures: Mapping[str, str | VendorColumn] = field(default_factory=dict)
    by: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    length: str = ""
    count: str = ""
    traits: Mapping[str, str | VendorColumn] = field(default_factory=dict)
    channels: Mapping[str, str] = field(default_factory=dict)
    ignore: str = ""
    described_only: bool = False


@dataclass(frozen=True)
class Other:
    """Files that are not read as tables, and `what` they are.

    They are "harmless" if they say nothing of the wearer, "repeated" if the tables that are read hold the same
    measurements, "unseen" if they hold more, and else a direct identifier of the given kind.
    """

    file: str
    fate: Literal["harmless", "repeated", "unseen"] | IdentifierKind
    what: str


@dataclass(frozen=True)
class Mark:
    """What gives a vendor's file away: a pattern for its path, and one for how its text begins.

    A `weak` mark does not count in a table with a column of people. That is a researcher's own table, which
    only borrows the vendor's names, and it is read and released as such.
    """

    file: str = ""
    text: str = ""
    weak: bool = False


@dataclass(frozen=True)
class Vendor:
    """An export, and all that may be in it.

    Which files: those that bear one of the `marks`, those beside them that a layout or one of the `others`
    names, and all in the vendor's `folders`. `download` is the name of the folder or zip around an export,
    and `stems` the part of a file's name that the vendor gives; what remains says whose it is. With `alone`,
    each file is an export by itself. With `pooled`, all files are one, wherever they lie.

    `load` gives the tables of a file that is no plain table or JSON. Without it, `prefixes` is a pattern for what
    the vendor puts before the names of columns. `translations` lists other languages' names for each English column.

    Whose rows: those of the `person` column, or else of the recording that the `recording` column names,
    or else of the export's owner.

    Columns of any table: `identifiers` are direct identifiers, `ignore` only numbers or dates the records,
    and `sequences` hold a series in each cell, which is not read. In the measures whose names match
    `never_negative`, a negative number means that there is none.
    """

    name: str
    marks: tuple[Mark, ...]
    layouts: tuple[VendorLayout, ...]
    others: tuple[Other, ...] = ()
    folders: str = ""
    download: str = ""
    stems: str = ""
    alone: bool = False
    pooled: bool = False
    load: Callable[[FileEntry], list[Sheet]] | None = None
    prefixes: str = ""
    translations: Mapping[str, str] = field(default_factory=dict)
    person: str = ""
    recording: str = ""
    identifiers: Mapping[str, IdentifierKind] = field(default_factory=dict)
    ignore: str = ""
    sequences: str = ""
    never_negative: str = ""
