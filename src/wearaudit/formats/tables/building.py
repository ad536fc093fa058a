"""Stacks of sheets to a study's tables, step by step."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.account import VISITS, SourceColumn
from wearaudit.data.errors import InputError
from wearaudit.data.study import Table
from wearaudit.formats import names
from wearaudit.formats.codebook.applying import person_of, stated_as
from wearaudit.formats.found import Hints
from wearaudit.formats.identifiers import columns
from wearaudit.formats.notes import Log
from wearaudit.formats.persons.people import name_people
from wearaudit.formats.persons.person_column import find_person, lists_people
from wearaudit.formats.sheets.sheet import Ints, Stack
from wearaudit.formats.tables import (
    attributes,
    impossible,
    measures,
    merge,
    resolution,
    rows,
    spelling,
    time_column,
    times,
    timestamps,
    visits,
)
from wearaudit.formats.tables.namesakes import check_namesakes, with_repeats_apart
from wearaudit.formats.tables.part import Part
from wearaudit.formats.tables.row_hours import RowHours

_WORN = set(names.MEASURES) - {"weight_kg", "bmi"}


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
    parts = _parts(stacks, hints, log, undated, signals=bool(others))
    stacks.clear()
    if not parts:
        raise NoTableError(f"{first} has no column of dates or times among: {header}. Name it with --time.")
    parts = name_people(parts, root, log, others)
    if not parts:
        raise NoTableError(f"{first} has no column for the person among: {header}. Name it with --person.")
    if hints.made_up:
        parts = [with_repeats_apart(part) for part in parts]
    check_namesakes(
        parts,
        bool(hints.person or hints.codebook.names_person or (root is None and parts[0].sources[0].path)),
        log,
    )
    parts = timestamps.unwrap(impossible.in_parts(parts, log), log)
    tables = merge.to_tables(parts, log)
    if not tables:
        raise NoTableError(f"{first} has no values that belong to a person. Name the person with --person.")
    return tables


def _parts(stacks: list[Stack], hints: Hints, log: Log, undated: list[Stack], *, signals: bool) -> list[Part]:
    only = len(stacks) == 1 and not signals
    timed: list[tuple[Stack, times.RowTimes]] = []
    untimed = []
    for stack in stacks:
        with _if_optional(stack, log):
            if found := _times(stack, hints, log, only=only):
                timed.append((stack, found))
            else:
                untimed.append(stack)
    # A form that each person fills in once is no diary, even if it has the date on which they did.
    forms = [(stack, found) for stack, found in timed if _is_form(stack, found, hints)]
    if len(forms) < len(timed):
        untimed += [stack for stack, _ in forms]
        timed = [(stack, found) for stack, found in timed if not any(stack is form for form, _ in forms)]
    # Visits stand in for days only where there are none. Beside days, they give attributes.
    by_visit = not timed and not signals
    for stack in untimed:
        numbered = by_visit and not attributes.describes_people(stack) and _visits(stack, hints)
        if numbered:
            timed.append((stack, times.by_visit(numbered)))
        else:
            undated.append(stack)
    if by_visit:
        timed = _with_shared_visits(timed, log)
    settled = times.settled_orders([found for _, found in timed])
    alone = len({source for stack, _ in timed for source in stack.sources}) == 1
    parts, row_hours = [], RowHours()
    for stack, found in timed:
        with _if_optional(stack, log):
            instants = times.resolve(stack, found, hints.order, settled, log)
            if part := _part(stack, found, instants, hints, log, undated, row_hours, alone=alone):
                parts.append(part)
    if timed and not parts:
        raise NoTableError(
            f"{timed[0][0].sources[0]} has no values beside the person and the time. Add a measure, such as steps."
        )
    return parts


def _part(
    whole: Stack,
    found: times.RowTimes,
    instants: Ints,
    hints: Hints,
    log: Log,
    undated: list[Stack],
    row_hours: RowHours,
    *,
    alone: bool,
) -> Part | None:
    dated = instants != times.NO_TIME
    stack, instants = (whole, instants) if dated.all() else (whole.keep(dated), instants[dated])
    if not dated.any():
        rows.leave_out(whole, 0, "time", log)
        return None
    stated = [i for i in range(len(stack.header)) if stack.meaning(i).role not in (None, "person")]
    place = find_person(
        stack, instants, (*found.used, *stated), person_of(stack.like, hints.person), alone=alone
    )
    if place is not None:
        log.add("chosen", "The person is taken from: {columns}.", columns=[stack.header[place] or "unnamed"])
    if not dated.all() and (describing := rows.sort_undated(whole.keep(~dated), stack, place, log)):
        undated.append(describing)
    part = measures.to_part(stack, instants, found.used, place, log)
    hours = row_hours.measure(part, stack.header[found.used[-1]])
    _declare_times(stack, found, instants, hours, log)
    if hours is not None:
        part = replace(part, values=pl.DataFrame([*part.values, hours]))
    if not any(column.count() for column in part.values):
        log.fates.rows(stack.sources, part.origin, "unseen")
        log.lose("{n} table(s) with people and times but no values.", n=len(stack.sources), where=stack.where)
        return None
    if stack.sources[0].optional:
        # Its rows must be known to combine while it can still be left out.
        list(resolution.by_step(part, Log()))
    return part if place is None else replace(part, person_name=stack.header[place])


def _declare_times(
    stack: Stack, found: times.RowTimes, instants: Ints, hours: pl.Series | None, log: Log
) -> None:
    """`hours` is the measure that the last of the time's columns gives too, if it gives one."""
    by_visit = found.visits and len(found.used) == 1
    log.fates.timing(stack, "by visit" if by_visit else "dated", found.visits)
    if stack.header[found.used[-1]] == times.SLOT:
        # A wide table's columns give the start of the row, and not the time of each slot.
        instants = instants - stack.columns[found.used[-1]].dt.total_microseconds().to_numpy()
    for place in found.used:
        if found.visits and place == found.used[0]:
            written = SourceColumn("", time_format=VISITS)
        else:
            written = spelling.of_times(stack, place, instants)
        written = replace(written, fate="audited", role="time", name="time")
        if hours is not None and place == found.used[-1]:
            written = replace(written, name=hours.name, type="time of day")
            log.add("chosen", "The time of day of a daily row is a measure: {columns}.", columns=[hours.name])
        log.fates.declare(stack, place, written)


def _is_form(stack: Stack, found: times.RowTimes, hints: Hints) -> bool:
    stated = stated_as(stack.like, "person")
    once = lists_people(stack) or (
        len(stated) == 1 and stack.columns[stack.header.index(stated[0])].is_unique().all()
    )
    named = hints.time or stated_as(stack.like, "time") or names.is_time(stack.header[found.used[0]])
    return (
        bool(once)
        and not named
        and not stack.sources[0].place
        and not _WORN & set(map(names.canonical, stack.header))
    )


def _visits(stack: Stack, hints: Hints) -> visits.VisitDays | None:
    wanted = [hints.time] if hints.time else stated_as(stack.like, "time")
    return visits.find_visits(stack, set(map(names.fold, wanted)))


def _with_shared_visits(
    timed: list[tuple[Stack, times.RowTimes]], log: Log
) -> list[tuple[Stack, times.RowTimes]]:
    """One visit is one day in every table, whichever other visits a table has."""
    labels = visits.merged([found.visits for _, found in timed if found.visits])
    result = []
    for stack, found in timed:
        result.append((stack, times.by_visit(visits.number(stack, found.used[0], labels))))
        text = "With no dates, visits are audited in their order as if they were days, from: {columns}."
        log.add("chosen", text, columns=[stack.header[found.used[0]]])
    return result


def _times(stack: Stack, hints: Hints, log: Log, *, only: bool) -> times.RowTimes | None:
    """A list of the participants may have a date column, however loosely filled, and still be no diary."""
    stated = {stack.meaning(i).role for i in range(len(stack.header))}
    if "time" not in stated:
        if not only and not stack.sources[0].place and attributes.describes_people(stack):
            return None
        if "attribute" in stated and not stated & {"measure", None}:
            return None
    elif (
        not hints.time and all(map(visits.is_visit, stated_as(stack.like, "time"))) and _visits(stack, hints)
    ):
        return None
    wanted = {names.fold(name) for name in (person_of(stack.like, hints.person) or "").split(",") if name}
    people = [i for i, name in enumerate(stack.header) if names.fold(name) in wanted or names.is_person(name)]
    try:
        return times.find_times(stack, None if stack.sources[0].place else hints.time, log, people)
    except InputError:
        numbered = _visits(stack, hints)
        if numbered and visits.are_labels(numbered) and not any(map(time_column.is_dated, stack.columns)):
            return None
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
        log.lose(
            "{n} unreadable table(s) within exports.", n=len(stack.sources), where=[str(error), *stack.where]
        )
