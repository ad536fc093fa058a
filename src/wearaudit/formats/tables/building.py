"""Stacks of sheets to a study's tables, step by step."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from wearaudit.data.errors import InputError
from wearaudit.data.study import Table
from wearaudit.formats.found import Hints
from wearaudit.formats.identifiers import columns
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.people import name_people
from wearaudit.formats.persons.person_column import find_person, lists_people
from wearaudit.formats.sheets.sheet import Stack
from wearaudit.formats.tables import attributes, measures, merge, resolution, times
from wearaudit.formats.tables.namesakes import check_namesakes
from wearaudit.formats.tables.part import Part


class NoTableError(InputError):
    """Every table was left out, with a note. A study of signals can do without them."""


def to_tables(
    stacks: list[Stack],
    root: Path | None,
    hints: Hints,
    log: Log,
    undated: list[Stack],
    others: Collection[str] = (),
) -> tuple[Table, ...]:
    """The tables, which use up `stacks`. Those with no time go to `undated`.

    Without `root`, paths are not searched for the person. `others` are the people of the study's signals.
    """
    first = f"{stacks[0].sources[0]}"
    header = ", ".join(filter(None, stacks[0].header))
    parts = _parts(stacks, hints, log, undated, only=len(stacks) == 1 and not others)
    stacks.clear()
    if not parts:
        raise NoTableError(f"{first} has no column of dates or times among: {header}. Name it with --time.")
    parts = name_people(parts, root, log, others)
    if not parts:
        raise NoTableError(f"{first} has no column for the person among: {header}. Name it with --person.")
    check_namesakes(parts, bool(hints.person or (root is None and parts[0].sources[0].path)), log)
    tables = merge.to_tables(parts, log)
    if not tables:
        raise NoTableError(f"{first} has no values that belong to a person. Name the person with --person.")
    return tables


def _parts(stacks: list[Stack], hints: Hints, log: Log, undated: list[Stack], *, only: bool) -> list[Part]:
    timed = []
    for stack in stacks:
        with _if_optional(stack, log):
            if found := _times(stack, hints, log, only=only):
                timed.append((stack, found))
            else:
                undated.append(stack)
    settled = times.settled_orders([found for _, found in timed])
    alone = len({source for stack, _ in timed for source in stack.sources}) == 1
    parts = []
    for stack, found in timed:
        with _if_optional(stack, log):
            stack, instants = measures.dated_rows(
                stack, times.resolve(stack, found, hints.order, settled, log), log
            )
            place = find_person(stack, instants, found.used, hints.person, alone=alone)
            if place is not None:
                log.add(
                    "chosen",
                    "The person is taken from: {columns}.",
                    columns=[stack.header[place] or "unnamed"],
                )
            part = measures.to_part(stack, instants, found.used, place, log)
            if any(column.count() for column in part.values):
                if stack.sources[0].optional:
                    # Its rows must be known to combine while it can still be left out.
                    list(resolution.by_step(part, Log()))
                parts.append(part if place is None else replace(part, person_name=stack.header[place]))
            elif part.values.width:
                log.lose("{n} table(s) with no values.", n=len(stack.sources), where=stack.where)
            else:
                log.add("left out", "{n} table(s) with no measures.", n=len(stack.sources), where=stack.where)
    if timed and not parts:
        raise NoTableError(
            f"{timed[0][0].sources[0]} has no values beside the person and the time. Add a measure, such as steps."
        )
    return parts


def _times(stack: Stack, hints: Hints, log: Log, *, only: bool) -> times.Times | None:
    """A list of the participants may have a date column, however loosely filled, and still be no diary."""
    if not only and not stack.sources[0].place and attributes.describes_people(stack):
        return None
    try:
        return times.find_times(stack, None if stack.sources[0].place else hints.time, log)
    except InputError:
        if only or not lists_people(stack):
            raise
        return None


@contextmanager
def _if_optional(stack: Stack, log: Log) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not stack.sources[0].optional:
            raise
        columns.take(stack, range(len(stack.header)), log, stack.origin.view(np.uint32))
        log.lose("{n} unreadable table(s) within exports.", n=len(stack.sources), where=[str(error)])
