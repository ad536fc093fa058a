"""A release, as the evaluator is given it."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from wearaudit.data.study import Study

# What the records are said to be: each one person's, a mix of several people's, or no one's.
Records = Literal["real", "blended", "synthetic"]

FEWEST_HOLDERS = 5  # people behind any text value of a release, and any extreme of a synthetic one


@dataclass(frozen=True)
class Release:
    """`study` holds the released data, with pseudonyms as its people. The `key` says whose each record is.

    It has the columns of key.csv: `pseudonym` and `person` and, where times were moved, `days_moved` for
    tables, or `recording` and `seconds_moved` for signals. Without dates, day 1 is 2 January 1970.
    """

    study: Study
    key: pl.DataFrame | None
    records: Records
    dated: bool = True
