"""A study as it was read: its tables, and all that was chosen, repaired or left out."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import polars as pl

from wearaudit.data.account import Account
from wearaudit.data.recording import Recording

MINUTE, HOUR, DAY = 60, 3_600, 86_400
SIMULATED = "simulated-"  # how every simulated person's id begins


@dataclass(frozen=True)
class Note:
    """One thing that was chosen, repaired or left out.

    `text` goes into reports, so it holds no id, value or file name; column names and counts are fine.
    `where` names the files or people concerned and is only ever shown on the user's own terminal.
    `lost` marks what is unseen: it may hold participants' data but was not audited, so that an audit may
    understate the risk.
    """

    kind: Literal["chosen", "repaired", "left out", "suspect"]
    text: str
    where: tuple[str, ...] = ()
    lost: bool = False


IdentifierKind = Literal[
    "name",
    "e-mail address",
    "phone number",
    "birth date",
    "device serial",
    "place",
    "free text",
    "subject field",
    "time code",
]


@dataclass(frozen=True)
class Identifier:
    """A direct identifier that the files hold. Its values are not kept, and its column is not among the measures.

    `field` is the column or header field, and goes into reports. `count` is how many different values it has.
    `where` names the files, for the user's own terminal, with any identifier in their names masked.
    """

    kind: IdentifierKind
    field: str
    count: int
    where: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """Every measure that a study holds at one time resolution.

    `frame` has `person` (String), `time` (Datetime in microseconds without a zone: the wearer's own
    clock, at the start of the period) and then the measures in a fixed order: Float64 for numbers, String
    for categories, null where missing. It is sorted by person and time, with one row for each pair.
    `step` is the length of a row's period in seconds, `DAY` at most.
    """

    frame: pl.DataFrame
    step: int

    @property
    def measures(self) -> list[str]:
        return self.frame.columns[2:]

    @property
    def resolution(self) -> str:
        """The step in words: day, hour, minute, 15 minutes."""
        for unit, size in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
            if self.step % size == 0:
                return unit if self.step == size else f"{self.step // size} {unit}s"
        return "second" if self.step == 1 else f"{self.step} seconds"


@dataclass(frozen=True)
class Study:
    """The data to audit. `read`, `simulate` and `simulate_signals` make one.

    Attributes:
        tables: One for each resolution, the coarsest first.
        notes: What was chosen, repaired and left out in reading.
        recordings: Raw signals, sorted by person and start.
        attributes: `person` and then what is known of people without a date, typed as a table's measures, in one
            row for each person.
        identifiers: The direct identifiers that the files hold.
        account: What became of every file, column and row.

    Examples:
        >>> from wearaudit import simulate
        >>> study = simulate(3, 10)
        >>> study.people, study.columns
        (['simulated-1', 'simulated-2', 'simulated-3'], ['steps', 'calories'])
        >>> study.tables[0].frame.shape
        (30, 4)
    """

    tables: tuple[Table, ...]
    notes: tuple[Note, ...] = ()
    recordings: tuple[Recording, ...] = ()
    attributes: pl.DataFrame | None = None
    identifiers: tuple[Identifier, ...] = ()
    account: Account = field(default_factory=Account)

    @cached_property
    def people(self) -> list[str]:
        """The ids of everyone with a row or a recording, sorted."""
        runs = (table.frame["person"].rle().struct["value"].to_list() for table in self.tables)
        tabled = set().union(*runs)
        return sorted(tabled | {recording.person for recording in self.recordings})

    @property
    def simulated(self) -> bool:
        """Told by the ids, so that the label survives being written to a file and read again."""
        return all(person.startswith(SIMULATED) for person in self.people)

    @property
    def columns(self) -> list[str]:
        """The measures in all tables."""
        return list(dict.fromkeys(name for table in self.tables for name in table.measures))

    @property
    def channels(self) -> list[str]:
        """The signals in all recordings."""
        return list(dict.fromkeys(name for recording in self.recordings for name in recording.channels))

    def __repr__(self) -> str:
        label = "simulated study" if self.simulated else "study"
        return f"<{label} of {len(self.people)} people: {', '.join(self.columns + self.channels)}>"
