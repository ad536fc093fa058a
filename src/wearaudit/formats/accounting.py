"""Closes a study's account: checks the readers' declarations against the study, and notes what is unseen."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path

from wearaudit.data.account import Account, PartFate, Shape, SourceColumn, SourceFile, SourceTable
from wearaudit.data.study import Study
from wearaudit.formats import names
from wearaudit.formats.fates import EMPTY, OriginalTable, Span, StackFates
from wearaudit.formats.notes import Log
from wearaudit.formats.patterns import pattern_of, relative
from wearaudit.formats.sheets.sheet import SheetSource
from wearaudit.formats.study_columns import all_names

_Columns = tuple[SourceColumn, ...]
_EPOCH = datetime(1970, 1, 1)
_UNACCOUNTED = "Columns that were neither audited nor shown to be harmless"


@dataclass(frozen=True)
class _StudyNames:
    """The study's names, by the folded names that the readers gave before any were masked."""

    names: Mapping[str, str]
    identifiers: Collection[str]


class _ColumnRecords:
    """What the account says of some columns. Thousands of files may have the same ones, and then share this."""

    def __init__(self, in_study: _StudyNames, log: Log, declared: _Columns) -> None:
        self.checked = tuple(_checked(_settled(column, log), in_study) for column in declared)
        self._log = log
        self._shown: dict[tuple[str, ...], _Columns] = {}
        self._headers: dict[tuple[str, ...], tuple[str, ...]] = {}

    def shown(self, header: tuple[str, ...]) -> _Columns:
        if header not in self._shown:
            named = zip(self.checked, header, strict=True)
            self._shown[header] = tuple(_masked(column, name, self._log) for column, name in named)
        return self._shown[header]

    def masked_header(self, header: tuple[str, ...]) -> tuple[str, ...]:
        if header not in self._headers:
            self._headers[header] = tuple(map(self._log.finds.mask_name, header))
        return self._headers[header]


def close(
    study: Study, log: Log, root: Path, renamed: Mapping[str, str], device_columns: Iterable[SourceColumn]
) -> Account:
    """The account. Whatever is unseen and not yet in a lost note of `log` gets one.

    `renamed` gives the new names of columns that held an id or an identifier.
    """
    current = {names.fold(name): name for name in ("person", "time", *all_names(study))}
    in_study = _StudyNames(
        current | {names.fold(old): new for old, new in renamed.items()},
        {names.fold(field) for field in log.finds.fields()},
    )
    lost = _lost_files(log)
    records_of = cache(partial(_ColumnRecords, in_study, log))
    tables = [
        table
        for stack in log.fates.stacks.values()
        for table in _tables(stack, records_of(tuple(stack.columns)), lost, root, log)
    ]
    listed = tuple(_file(path, lost, root, log) for path in sorted(log.fates.files))
    return Account(
        files=listed,
        tables=tuple(sorted(tables, key=lambda table: table.path)),
        device_columns=tuple(
            _masked(_checked(column, in_study), column.header, log) for column in device_columns
        ),
        secrets=log.finds.secrets(),
    )


def _masked(column: SourceColumn, header: str, log: Log) -> SourceColumn:
    """A description goes into a release's paperwork, so it must name nobody either."""
    mask = log.finds.mask_name
    stated = replace(column.stated, description=mask(column.stated.description))
    return replace(column, header=mask(header), stated=stated)


def _lost_files(log: Log) -> dict[Path, str]:
    """The files that a lost note names, each with the note. A place is a path, or begins with one."""
    known = {str(path): path for path in log.fates.files}
    lost: dict[Path, str] = {}
    for text, place in log.losses():
        ends = [len(place), *(match.start() for match in re.finditer("[ ,:]", place))]
        lost |= {known[place[:end]]: text for end in ends if place[:end] in known}
    return lost


def _file(path: Path, lost: Mapping[Path, str], root: Path, log: Log) -> SourceFile:
    fate, reason = log.fates.files[path]
    if path in lost and fate != "audited":
        fate, reason = "unseen", lost[path]
    elif fate == "unseen":
        reason = "No reader accounted for it."
        log.lose("{n} file(s) that were neither audited nor shown to be harmless.", where=[str(path)])
    return SourceFile(log.finds.mask(relative(path, root)), fate, reason)


def _tables(
    stack: StackFates, records: _ColumnRecords, lost: Mapping[Path, str], root: Path, log: Log
) -> Iterator[SourceTable]:
    checked = records.checked
    for number, source in enumerate(stack.sources):
        rows = _rows(stack, number)
        # A table that was lost as a whole has its note already.
        if "audited" in rows or source.path not in lost:
            undeclared = rows.get("unseen", 0) - _declared(stack, "unseen", number)
            _note_unseen(checked, undeclared, source, log)
        if source.path:
            _settle_file(source.path, checked, rows, log)
        original = log.fates.originals.get((source.path, source.tab))
        header = original.header if original else stack.like.header
        shape = _shape(stack, source, original)
        span = stack.spans.get(number, Span(None, ()))
        path = relative(source.path, root) if source.path else ""
        owner = span.people[0] if len(span.people) == 1 else None
        has_column = any(column.role == "person" for column in checked)
        yield SourceTable(
            path=log.finds.mask(path),
            pattern=pattern_of(path, owner, log.finds.mask),
            tab=source.tab and pattern_of(source.tab, owner, log.finds.mask),
            shape=shape,
            timing=stack.timing,
            step=span.step,
            columns=records.shown(header if shape == "plain" else stack.like.header),
            rows=rows,
            source_header=records.masked_header(header),
            separator=stack.like.separator,
            visits=stack.visits,
            person=None if has_column else owner,
            people=span.people,
            first=_as_datetime(span.first),
            last=_as_datetime(span.last),
        )


def _as_datetime(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else _EPOCH + timedelta(microseconds=microseconds)


def _settled(column: SourceColumn, log: Log) -> SourceColumn:
    folded = names.fold(column.name or "")
    return replace(
        column,
        missing_codes=log.fates.missing_codes.get(folded, ()),
        earliest_hour=log.fates.earliest_hours.get(folded),
    )


def _checked(column: SourceColumn, in_study: _StudyNames) -> SourceColumn:
    """A column counts as audited only if the study holds what it was said to become."""
    if column.fate == "unseen":
        return replace(column, reason=column.reason or _UNACCOUNTED)
    if column.fate != "audited" or not column.names:
        return column
    by_visit = tuple(
        (visit, in_study.names[names.fold(name)])
        for visit, name in column.by_visit
        if names.fold(name) in in_study.names
    )
    name = in_study.names.get(names.fold(column.name or ""))
    if name or by_visit:
        return replace(column, name=name, by_visit=by_visit)
    gone = replace(column, name=None, by_visit=())
    if any(names.fold(name) in in_study.identifiers for name in column.names):
        return replace(gone, fate="identifier", role="identifier")
    if column.missing_codes:
        return replace(gone, fate="harmless", reason="It holds only missing-value codes.")
    return replace(gone, fate="unseen", role=None, reason=_UNACCOUNTED)


def _declared(stack: StackFates, fate: PartFate, source: int) -> int:
    return int(stack.rows[fate][source]) if fate in stack.rows else 0


def _rows(stack: StackFates, source: int) -> dict[PartFate, int]:
    """The rows of each fate. A row that was unfolded into many still counts once."""
    left = int(stack.heights[source])
    rows: dict[PartFate, int] = {}
    order: tuple[PartFate, ...] = ("unseen", "excluded", "identifier", "harmless", "audited")
    for fate in order:
        rows[fate] = min(_declared(stack, fate, source), left)
        left -= rows[fate]
    rows["unseen"] += left
    return {fate: count for fate, count in rows.items() if count}


def _note_unseen(
    columns: Sequence[SourceColumn], undeclared_rows: int, source: SheetSource, log: Log
) -> None:
    for column in columns:
        if column.fate == "unseen":
            log.lose(
                f"{column.reason}: {{columns}}.", columns=[column.header or "unnamed"], where=[str(source)]
            )
    text = "{n} row(s) that were neither audited nor shown to be harmless."
    log.lose(text, n=undeclared_rows, where=[str(source)])


def _settle_file(path: Path, columns: Sequence[SourceColumn], rows: dict[PartFate, int], log: Log) -> None:
    """A file takes its fate from its tables, unless one of them has made it audited."""
    fates = {column.fate for column in columns}
    if "audited" in rows:
        log.fates.file(path, "audited")
    elif log.fates.files.get(path, ("unseen", ""))[0] != "audited":
        if "unseen" in rows or "unseen" in fates:
            log.fates.file(path, "unseen", "None of its rows could be audited.")
        elif "identifier" in fates:
            log.fates.file(path, "identifier")
        elif not log.fates.is_declared(path):
            reason = next((c.reason for c in columns if c.reason not in ("", EMPTY)), EMPTY)
            log.fates.file(path, "excluded" if "excluded" in fates else "harmless", reason)


def _shape(stack: StackFates, source: SheetSource, original: OriginalTable | None) -> Shape:
    if stack.signals:
        return "signals"
    if source.place or original is None:
        return "export"
    return "reshaped" if original.reshaped else "plain"
