"""Tells by name and content which columns hold dates, and which of them is the table's time."""

import re

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY
from wearaudit.formats import names
from wearaudit.formats.identifiers import rules
from wearaudit.formats.sheets.sheet import Stack
from wearaudit.formats.tables import dates
from wearaudit.formats.tables.dates import ORDERS, SECOND
from wearaudit.formats.tables.values import MISSING

_NOT_MIDNIGHT = r"\d:(0[1-9]|[1-5]\d)"


def sample(column: pl.Series) -> pl.Series:
    """Up to a few hundred of a column's values as text, from all over it."""
    filled = column.drop_nulls()
    text = dates.tidy(filled.gather(np.arange(0, len(filled), len(filled) // 200 + 1)).cast(pl.String))
    return text.filter(~text.is_in(MISSING))


def is_dated(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype == pl.Datetime and column.count() > 0
    return _mostly(dates.looks_dated(sample(column)))


def is_clock(column: pl.Series) -> bool:
    return column.dtype == pl.String and _mostly(dates.looks_clock(sample(column)))


def choose(stack: Stack, places: list[int]) -> int | None:
    """The column among `places` that says when each row was measured."""
    header, columns = stack.header, stack.columns
    dated = [i for i in places if is_dated(columns[i]) and not _is_birth(header[i])]
    named = [
        i
        for i in places
        if names.is_time(header[i])
        and (
            i in dated
            or (columns[i].dtype != pl.Duration and _mostly(sample(columns[i]).str.contains(r"\d")))
        )
    ]
    # One date repeated over a person's rows, such as that of enrolment, is not when they were measured.
    varied = [i for i in dated if not named or i in named or len(columns[i]) < 3 * columns[i].n_unique()]
    starts = [i for i in dated if "start" in names.words(header[i])]
    plain = [i for i in named if names.key(header[i]) != "time"]
    choices = [i for i in dated if i in named] or plain or (starts if varied else []) or varied or named
    if len(choices) <= 1:
        return next(iter(choices), None)
    # Beside a date, a time of sleep or of wear is what was measured on it.
    general = [i for i in choices if not re.match("(sleep|wear)time", names.key(header[i]))]
    choices = general or choices
    if len(choices) == 1:
        return choices[0]
    # One plain date beside timestamps that are not called the time, as a night beside its onset and end.
    plain_dates = [
        i for i in choices if i in dated and not sample(columns[i]).str.contains(_NOT_MIDNIGHT).any()
    ]
    if len(plain_dates) == 1 and not any(i in named for i in choices if i not in plain_dates):
        return plain_dates[0]
    local = [i for i in choices if "local" in names.key(header[i])]
    if len(local) == 1:
        return local[0]
    # A date beside a timestamp of that date, or a time in two spellings, leaves nothing to ask.
    choices.sort(key=lambda i: (-columns[i].n_unique(), names.key(header[i])))
    if all(i in dated and _same_days(stack, choices[0], i) for i in choices):
        return choices[0]
    raise InputError(
        f"{stack.sources[0]} has several columns that could be the time: "
        f"{', '.join(header[i] for i in sorted(choices))}. Name one with --time."
    )


def _is_birth(name: str) -> bool:
    return "birth" in names.words(name) or rules.by_name(name) == "birth date"


def _same_days(stack: Stack, first: int, second: int) -> bool:
    a, b = (dates.readings(stack.columns[i].head(2_000).cast(pl.String)) for i in (first, second))
    day = DAY * SECOND
    same = [(a[x] // day).eq_missing(b[y] // day).all() for x in ORDERS for y in ORDERS if a[x].count()]
    return any(same)


def _mostly(flags: pl.Series) -> bool:
    return 2 * flags.sum() > len(flags)
