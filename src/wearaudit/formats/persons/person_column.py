"""Finds the column that says whose each row is."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import MINUTE
from wearaudit.formats import names
from wearaudit.formats.sheets.sheet import Ints, Sheet, Stack
from wearaudit.formats.storage import files
from wearaudit.formats.tables.dates import on_grid

# These may as well number the rows or name the study.
_GLANCE = 1_000  # rows, which mostly show that an id repeats
_WEAK = ("id", "recordid", "studyid", "identifier", "name", "fullname")
# Shares of the rows that are distinct. Both leave room for a few records that were entered twice.
_HARDLY_REPEATED, _TOLD_APART = 0.9, 0.95
_NOT_PEOPLE = re.compile("question|item|variable|measure|metric|type|source|hour|minute|session")


def given_column(header: Sequence[str], wanted: str | None) -> int | None:
    """The place of the column that `wanted` names. Of several, as in "site,id", it is the id's own."""
    folded = list(map(names.fold, header))
    if not wanted or names.fold(wanted) in folded:
        return folded.index(names.fold(wanted)) if wanted else None
    several = [names.fold(name) for name in wanted.split(",")]
    name = [several[-1], *filter(names.is_person, several)][-1]
    return folded.index(name) if name in folded else None


def join_columns(sheet: Sheet, wanted: str | None) -> Sheet:
    """The sheet with ids such as "north/1", where `wanted` is "site,id". The other columns stay as they are.

    Unless the table has columns of those names, "file" and "folder" stand for the names in its path.
    """
    place, path = given_column(sheet.header, wanted), sheet.source.path
    if not wanted or place is None or names.fold(wanted) == names.fold(sheet.header[place]):
        return sheet
    cells = {}
    if path:
        cells = {
            "file": pl.lit(sheet.source.tab or files.stem(path.name)),
            "folder": pl.lit(path.parent.name),
        }
    for i, name in enumerate(sheet.header):
        text = pl.nth(i).cast(pl.String).str.strip_chars().str.replace(r"^(\d+)[.,]0$", "$1")
        cells[names.fold(name)] = text.replace("", None)
    pieces = [cells[name] for name in map(names.fold, wanted.split(",")) if name in cells]
    joined = pl.concat_str(pieces, separator="/").alias(sheet.frame.columns[place])
    return replace(sheet, frame=sheet.frame.with_columns(joined))


def find_person(
    stack: Stack, time: Ints, skip: tuple[int, ...], wanted: str | None, *, alone: bool
) -> int | None:
    """The person's column, or None if the path has to say. `alone`: the study has no other table."""
    source = stack.sources[0]
    if source.place is not None and source.person is not None:
        return None
    if (given := given_column(stack.header, wanted)) is not None:
        return given
    places = [i for i, column in enumerate(stack.columns) if i not in skip and column.count()]
    named, counters = _named_like_people(stack, time, places)
    if source.person is not None:
        return next((i for i in named if _varies_within_files(stack, i)), None)
    if named:
        return _one_of(stack, named)
    return _by_repeated_times(stack, time, places, counters, alone=alone)


def _named_like_people(stack: Stack, time: Ints, places: list[int]) -> tuple[list[int], list[int]]:
    """The columns whose names may be the person's, likeliest first; and apart, those that only number the rows."""
    keys = list(map(names.key, stack.header))
    named = [i for i in places if names.is_person(stack.header[i])]
    named.sort(key=lambda i: (keys[i] in _WEAK, "name" in keys[i], keys[i]))
    if not named:  # An address says whose a row is only where nothing else does.
        named = [i for i in places if names.is_email(stack.header[i]) and _varies_within_files(stack, i)]
    counters = [i for i in named if keys[i] in _WEAK and _numbers_rows(stack, i)]
    if len(stack.sources) > 1:
        if counters and _distinct(stack.origin, time) == len(stack.sources):
            counters = []  # In a file for each day, ids do not repeat either.
        named = [i for i in named if keys[i] != "studyid" or stack.columns[i].n_unique() > 1]
    return [i for i in named if i not in counters], counters


def _one_of(stack: Stack, named: list[int]) -> int:
    """The first of the columns, provided that those which vary all part the rows alike."""
    varied = [i for i in named if len(named) > 1 and stack.columns[i].n_unique() > 1]
    # Names are misspelt, shared and left blank, so an id beside them counts for more.
    ids = [i for i in varied if "name" not in names.key(stack.header[i])]
    first, *others = ids or varied or named[:1]
    for other in others:
        a, b = stack.columns[first], stack.columns[other]
        if not _distinct(a, b) == a.n_unique() == b.n_unique():
            raise _ambiguous(stack, [first, *others])
    return first


def _by_repeated_times(
    stack: Stack, time: Ints, places: list[int], counters: list[int], *, alone: bool
) -> int | None:
    """Where a file's times repeat, some column tells their rows apart, and it may be the person's."""
    header, columns = stack.header, stack.columns
    if not counters and np.all((time[1:] > time[:-1]) | (stack.origin[1:] != stack.origin[:-1])):
        return None
    moments = _distinct(stack.origin, time)
    if moments > _HARDLY_REPEATED * len(time):
        return counters[0] if counters and alone else None
    keys = [
        i
        for i in places
        if not names.canonical(header[i])
        and not _NOT_PEOPLE.search(names.key(header[i]))
        and 1 < columns[i].n_unique() <= len(time) / 2
        and _distinct(stack.origin, time, columns[i]) > max(moments, _TOLD_APART * len(time))
    ]
    labels = [i for i in keys if columns[i].cast(pl.Float64, strict=False).count() < columns[i].count()]
    if alone and len(labels) == 1 and not counters and "value" not in map(names.key, header):
        return labels[0]
    if counters and not keys:
        return counters[0]
    if keys and (alone or on_grid(time, MINUTE)):
        raise _ambiguous(stack, counters + keys)
    return None


def _varies_within_files(stack: Stack, place: int) -> bool:
    return _distinct(stack.origin, stack.columns[place]) > len(stack.sources)


def lists_people(stack: Stack) -> bool:
    """Whether the table has one row for each of several people."""
    return any(
        names.is_person(name)
        and names.key(name) not in _WEAK
        and column.count() > 2
        and all(some.count() == some.drop_nulls().n_unique() for some in (column.head(_GLANCE), column))
        for name, column in zip(stack.header, stack.columns, strict=True)
    )


def _numbers_rows(stack: Stack, place: int) -> bool:
    """Whether no value repeats within a file."""
    column = stack.columns[place]
    repeats_early = _distinct(stack.origin[:1000], column[:1000]) < len(column[:1000])
    if len(column) <= len(stack.sources) or repeats_early:
        return False
    return _distinct(stack.origin, column) == len(column)


def _distinct(*columns: pl.Series | np.ndarray[tuple[int, ...], np.dtype[np.integer]]) -> int:
    return pl.DataFrame({str(i): column for i, column in enumerate(columns)}).n_unique()


def _ambiguous(stack: Stack, places: list[int]) -> InputError:
    return InputError(
        f"{stack.sources[0]}: cannot tell which column is the person; it could be "
        f"{', '.join(stack.header[i] for i in sorted(set(places)))}. Name it with --person (or several, as in "
        "site,id), or give a path pattern such as --person '{person}.csv'."
    )
