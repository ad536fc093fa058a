"""What a release's files hold: the one account from which they are read back and documented."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from wearaudit.data.account import PERSON_MARK, SourceTable

Role = Literal[
    "person", "time", "session", "measure", "attribute", "variable", "value", "unit", "signal", "derived"
]
# The types of a Frictionless table schema.
FieldType = Literal["string", "integer", "number", "boolean", "date", "datetime", "time"]


@dataclass(frozen=True)
class Field:
    """One column of a file. `name` is the study's name for its measure, attribute or channel, or "".

    `pattern` is the strptime pattern of a date or time, and `flags` are the spellings of true and false.
    `labels` pair the source's codes with their labels.
    """

    header: str
    role: Role
    type: FieldType
    name: str = ""
    unit: str = ""
    meaning: str = ""
    pattern: str = ""
    flags: tuple[str, str] = ("true", "false")
    labels: tuple[tuple[str, str], ...] = ()


Cells = tuple[Field, pl.Series]


@dataclass(frozen=True)
class Dialect:
    """How a text file parts its cells, writes fractions and marks a missing value."""

    separator: str = ","
    decimal: str = "."
    missing: str = ""


@dataclass(frozen=True)
class File:
    """One file, by its path within the release. `person` is set where the path says whose it is.

    A `table` has the resolution `step`. An `e4` file has no header row, and one field, which is its channel.
    `variables` are the measures of a table that has no column for each, as a long one. `empty` are the headers of
    columns with no value, and `blank` counts a signal's missing samples. `source` is the table that it follows.
    """

    path: str
    kind: Literal["table", "people", "e4", "signal", "summaries", "events"]
    fields: tuple[Field, ...] = ()
    step: int | None = None
    person: str | None = None
    dialect: Dialect = Dialect()
    text_suffix: str = ""  # the source's, such as .tsv
    source: SourceTable | None = field(default=None, repr=False)
    variables: tuple[Field, ...] = ()
    empty: tuple[str, ...] = ()
    blank: int = 0

    @property
    def pattern(self) -> str:
        """The path that files of this kind have in common."""
        if self.kind in ("e4", "signal"):
            return f"{PERSON_MARK}/.../{self.path.rpartition('/')[2]}"
        return self.path.replace(self.person, PERSON_MARK) if self.person else self.path
