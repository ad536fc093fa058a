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
_WEAK = ("id", "recordid", "studyid", "identifier", "name", "fullname")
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
    if stack.sources[0].place is not None and stack.sources[0].person is not None:
        return None
    header, columns = stack.header, stack.columns
    places = [i for i in range(len(header)) if i not in skip and columns[i].count()]
    if (given := given_column(header, wanted)) is not None:
        return given
    named = [i for i in places if names.is_person(header[i])]
    named.sort(
        key=lambda i: (names.key(header[i]) in _WEAK, "name" in names.key(header[i]), names.key(header[i]))
    )
    # An address says whose a row is only where nothing else does.
    named = named or [
        i
        for i in places
        if names.is_email(header[i]) and _distinct(stack.origin, columns[i]) > len(stack.sources)
    ]
    # In a file for each day, ids do not repeat either.
    one_time_each = 1 < len(stack.sources) == _distinct(stack.origin, time)
    counters = [
        i for i in named if not one_time_each and names.key(header[i]) in _WEAK and _numbers_rows(stack, i)
    ]
    named = [i for i in named if i not in counters]
    if len(stack.sources) > 1:
        named = [i for i in named if names.key(header[i]) != "studyid" or columns[i].n_unique() > 1]
    if stack.sources[0].person is not None:
        several = [i for i in named if _distinct(stack.origin, columns[i]) > len(stack.sources)]
        return next(iter(several), None)
    if len(named) > 1:
        # Names are misspelt, shared and left blank, so an id beside them counts for more.
        named = [
            i for i in named if "name" not in names.key(header[i]) and columns[i].n_unique() > 1
        ] or named
        named = [i for i in named if columns[i].n_unique() > 1] or named[:1]
        first = columns[named[0]]
        if any(not _distinct(first, columns[i]) == first.n_unique() == columns[i].n_unique() for i in named):
            raise _ambiguous(stack, named)
    if named:
        return named[0]

    if not counters and np.all((time[1:] > time[:-1]) | (stack.origin[1:] != stack.origin[:-1])):
        return None
    moments = _distinct(stack.origin, time)
    if moments > 0.9 * len(time):
        return counters[0] if counters and alone else None
    # Times repeat, so something else tells the rows apart.
    keys = [
        i
        for i in places
        if not names.canonical(header[i])
        and not _NOT_PEOPLE.search(names.key(header[i]))
        and 1 < columns[i].n_unique() <= len(time) / 2
        and _distinct(stack.origin, time, columns[i]) > max(moments, 0.95 * len(time))
    ]
    labels = [i for i in keys if columns[i].cast(pl.Float64, strict=False).count() < columns[i].count()]
    if alone and len(labels) == 1 and not counters and "value" not in map(names.key, header):
        return labels[0]
    if counters and not keys:
        return counters[0]
    to_the_second = not on_grid(time, MINUTE)
    if keys and (alone or not to_the_second):
        raise _ambiguous(stack, counters + keys)
    return None


def lists_people(stack: Stack) -> bool:
    """Whether the table has one row for each of several people."""
    return any(
        names.is_person(name)
        and names.key(name) not in _WEAK
        and 2 < column.count() == column.drop_nulls().n_unique()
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
