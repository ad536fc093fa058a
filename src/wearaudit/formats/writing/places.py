"""The source's tables as places for a release's rows, under paths that tell nothing of any one person."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import PurePosixPath

from wearaudit.data.account import PERSON_MARK, SourceColumn, SourceTable
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.study import Study
from wearaudit.formats import names
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import TEXT_TABLES
from wearaudit.formats.writing import reshaping
from wearaudit.formats.writing.paths import path_part
from wearaudit.formats.writing.plain_tables import plain_stem

_WORD = re.compile(rf"{re.escape(PERSON_MARK)}|[^\W_]+|\*+")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?<!\d)(?:\d{{1,4}}[-_./]\d\d?[-_./]\d{{1,4}}|(?:19|20)\d\d[-_./]\d\d|\d{{6,}}"
    rf"|\d\d?[-_. ]?{_MONTH}[-_. ]?\d{{2,4}}|{_MONTH}[-_. ]?\d\d?[-_., ]+\d{{4}})(?:[T_ -]\d\d(?:[-_.:]?\d\d){{1,2}})?",
    re.IGNORECASE,
)
# A date in the name of a file that holds no more than this dates its rows, however they were moved.
_BRIEF = timedelta(days=7)


@dataclass(frozen=True)
class Place:
    """All the source's tables of one resolution that share a path, but for the person in it.

    `path` has no suffix, and may hold `PERSON_MARK`. `table` has the columns of them all. A long table has a
    place for each of its variables.
    """

    path: str
    text_suffix: str
    table: SourceTable
    people: frozenset[str]
    first: datetime | None
    last: datetime | None

    @property
    def names(self) -> frozenset[str]:
        """The study's measures and attributes that are here."""
        return frozenset(name for column in self.table.columns for name in column.names) - {"person", "time"}

    def is_like(self, other: "Place") -> bool:
        """Whether another place holds the same kind of rows."""
        return self is not other and (self.table.step, self.names) == (other.table.step, other.names)


def find_places(source: Study, *, moved: bool) -> list[Place]:
    """The places of the plain, long and wide tables. `moved`: the release's dates are not the true ones."""
    tables = [table for table in source.account.tables if table.people and _can_be_written(table)]
    grouped: dict[tuple[str, int | None, str], list[SourceTable]] = defaultdict(list)
    for table, path in zip(tables, _safe_paths(tables, source.people, moved), strict=True):
        variable = table.columns[-1].header if reshaping.is_long(table) else ""
        grouped[path, table.step, variable].append(table)
    return [_place(path, alike) for (path, _, _), alike in grouped.items()]


def coarser_place(places: Sequence[Place], step: int, measures: Collection[str]) -> Place | None:
    """A place for measures that were pooled to a longer period, in the columns of the tables that they came from."""
    finer = [
        p
        for p in places
        if p.table.shape == "plain" and (p.table.step or step) < step and p.names & set(measures)
    ]
    roles = [column.role for column in finer[0].table.columns] if finer else []
    if roles.count("person") != 1 or roles.count("time") != 1:
        return None
    table = replace(finer[0].table, step=step, columns=_all_columns([place.table for place in finer]))
    columns = tuple(column for column in table.columns if column.lag is None)
    place = replace(finer[0], path=plain_stem(step), table=replace(table, columns=columns))
    return place if place.names >= set(measures) else None


def _can_be_written(table: SourceTable) -> bool:
    if reshaping.is_long(table) or reshaping.is_wide(table):
        return table.step is not None
    # A table that was only split, as a REDCap export is into its forms, gives a file for each part.
    was_split = {column.header for column in table.columns} <= set(table.source_header)
    return table.shape == "plain" or (table.shape == "reshaped" and was_split)


def _place(path: str, tables: Sequence[SourceTable]) -> Place:
    suffix = PurePosixPath(tables[0].path.removesuffix(".gz")).suffix
    return Place(
        path,
        suffix if suffix.lower() in TEXT_TABLES else "",
        replace(tables[0], columns=_all_columns(tables)),
        frozenset(person for table in tables for person in table.people),
        min((table.first for table in tables if table.first), default=None),
        max((table.last for table in tables if table.last), default=None),
    )


def _all_columns(tables: Sequence[SourceTable]) -> tuple[SourceColumn, ...]:
    """The first table's columns, and then the measures that only others have."""
    columns = list(tables[0].columns)
    for other in {id(table.columns): table.columns for table in tables[1:]}.values():
        held = {name for column in columns for name in column.names} | {"person", "time"}
        for column in other:
            if set(column.names) - held:
                unfilled = [i for i, c in enumerate(columns) if c.header == column.header and not c.names]
                if unfilled:
                    columns[unfilled[0]] = column
                else:
                    columns.append(column)
    return tuple(columns)


def _safe_paths(tables: Sequence[SourceTable], people: Sequence[str], moved: bool) -> list[str]:
    """A word stays in the path of a person's own file, or of one that splits the people, if enough share it."""
    fewest = min(FEWEST_HOLDERS, len(people))
    paths = [_without_dates(table, fewest, moved) for table in tables]
    holders: dict[str, set[str]] = defaultdict(set)
    kinds: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for table, path in zip(tables, paths, strict=True):
        kinds[table.source_header].add(path)
        for word in _WORD.findall(path):
            holders[names.fold(word)].update(table.people)
    ids = {names.fold(person) for person in people if not person.isdigit()}
    rare = {word for word, holding in holders.items() if len(holding) < fewest} - {PERSON_MARK}
    safe = []
    for table, path in zip(tables, paths, strict=True):
        is_personal = len(table.people) == 1 or len(kinds[table.source_header]) > 1
        words = set(map(names.fold, _WORD.findall(path)))
        unsafe = {word for word in words if word in ids or "*" in word or (is_personal and word in rare)}
        safe.append(_cleaned(path, unsafe, table))
    return safe


def _without_dates(table: SourceTable, fewest: int, moved: bool) -> str:
    """The table's path without its suffix, and without a date that is one person's or that would undo a shift."""
    *folders, name = table.pattern.split("/")
    path = "/".join([*map(files.without_zip, folders), files.stem(name) or plain_stem(table.step)])
    if table.tab:
        path += "_" + PERSON_MARK.join(map(path_part, table.tab.split(PERSON_MARK)))
    is_brief = table.first is not None and table.last is not None and table.last - table.first <= _BRIEF
    if len(table.people) < fewest or (moved and is_brief):
        return _tidied(_DATE.sub("", path).split("/")) if _DATE.search(path) else path
    return path


def _cleaned(path: str, unsafe: set[str], table: SourceTable) -> str:
    one_person = len(table.people) == 1
    if unsafe:
        # What set one person's file apart gives way to their pseudonym.
        mark = PERSON_MARK if one_person and PERSON_MARK not in path else ""
        pieces = _WORD.sub(lambda word: "\0" if names.fold(word[0]) in unsafe else word[0], path)
        path = _tidied(pieces.replace("\0", mark, 1).replace("\0", "").split("/"))
    if PERSON_MARK not in path and not any(column.role == "person" for column in table.columns):
        path = f"{path}_{PERSON_MARK}"
    return "/".join(part.lstrip(".~") or "data" for part in path.replace("\\", "-").split("/"))


def _tidied(parts: Iterable[str]) -> str:
    """A path from which words were taken, without the marks that stood between them."""
    *folders, name = (re.sub(r"([-_. ])[-_. ]+", r"\1", part).strip("-_. ") for part in parts)
    return "/".join([*filter(None, folders), name or "data"])
