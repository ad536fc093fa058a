"""Gives every row of a study its person, under one spelling."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.persons import table_paths
from wearaudit.formats.persons.ids import clean_id, links, one_spelling, one_to_one
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.tables.part import Part, distinct_codes

_FEWEST_STRANGERS = 3  # people in a table, below which it may well share none with the others by chance
_LEAST_SHARED = 0.1  # of the smaller table's people; a few ids may be spelled alike by accident


def name_people(parts: list[Part], root: Path | None, log: Log, others: Collection[str] = ()) -> list[Part]:
    """The parts with one sorted tuple of ids. Without `root`, paths are not searched for the person.

    `others` are the ids that the study's signals have.
    """
    parts = [
        replace(part, ids=tuple(clean_id(label, part.sources[0]) for label in part.ids)) for part in parts
    ]
    known = {label for part in parts for label in part.ids} or set(others)
    parts = _from_paths(parts, root, known, log)
    parts = _renamed(parts, _spellings(parts, log))
    parts = _renamed(parts, _across_tables(parts, log))
    ids = tuple(sorted(set().union(*map(_people, parts))))
    place = {label: i for i, label in enumerate(ids)}
    numbers = [np.array([place.get(label, 0) for label in part.ids], np.uint32) for part in parts]
    return [replace(part, ids=ids, person=new[part.person]) for part, new in zip(parts, numbers, strict=True)]


def _spellings(parts: list[Part], log: Log) -> dict[str, str]:
    """One spelling for the ids that look alike, unless the rows show them to be two people."""
    rows = cache(lambda: [_rows_by_id(part) for part in parts])  # Most studies never need these.

    def are_two(a: str, b: str) -> bool:
        return any(_are_two(part, by_id, a, b) for part, by_id in zip(parts, rows(), strict=True))

    return one_spelling({label for part in parts for label in part.ids}, are_two, log)


def _people(part: Part) -> set[str]:
    return {part.ids[i] for i in distinct_codes(part.person)}


def _renamed(parts: list[Part], new: dict[str, str]) -> list[Part]:
    return [replace(part, ids=tuple(new.get(label, label) for label in part.ids)) for part in parts]


def _from_paths(parts: list[Part], root: Path | None, known: set[str], log: Log) -> list[Part]:
    stated = {source.person for part in parts for source in part.sources if source.person}
    unnamed = {
        part.sources[i]: (part.values.columns, part.time[rows].min() / SECOND, part.time[rows].max() / SECOND)
        for part in parts
        if not part.ids and part.sources[0].person is None
        for i, rows in part.spans()
    }
    found = dict.fromkeys(unnamed)
    if root and unnamed:
        places = [table_paths.place_of(source, root, *held) for source, held in unnamed.items()]
        found = dict(zip(unnamed, table_paths.find_people(places, root, known | stated), strict=True))
    nobody = [str(source) for source, person in found.items() if person is None]
    log.lose("{n} table(s) with no person.", n=len(nobody), where=nobody)
    link = links({person for person in found.values() if person} | stated, known)
    result = []
    for part in parts:
        if not part.ids:
            people = [source.person or found.get(source) or "" for source in part.sources]
            part = replace(part, ids=tuple(link.get(person, person) for person in people))
            where = [f"{source}: {p}" for source, p in zip(part.sources, part.ids, strict=True) if p]
            text = "The person is taken from the file, folder or sheet name of {n} table(s)."
            log.add("chosen", text, n=len(where), where=where)
            if not all(people):
                keep = np.array([bool(person) for person in people])[part.origin]
                rows = {"origin": part.origin[keep], "person": part.person[keep], "time": part.time[keep]}
                part = replace(part, values=part.values.filter(keep), **rows)
        if len(part.time):
            result.append(part)
    return result


def _rows_by_id(part: Part) -> dict[str, list[int]]:
    frame = pl.DataFrame({"id": pl.Series(part.ids).gather(part.person)}).with_row_index()
    return dict(frame.group_by("id").agg("index").iter_rows())


def _are_two(part: Part, rows: dict[str, list[int]], a: str, b: str) -> bool:
    """Whether they have rows at the same times, or one file holds both 007 and 7, which no typist mixes up."""
    first, second = rows.get(a), rows.get(b)
    if not first or not second:
        return False
    together = len(np.intersect1d(part.time[first], part.time[second]))
    if len(np.intersect1d(part.origin[first], part.origin[second])):
        return together > 0 or names.key(a) != names.key(b)
    return 2 * together > min(len(first), len(second))


def _across_tables(parts: list[Part], log: Log) -> dict[str, str]:
    """Tables of different measures are about the same people. If they share nobody, match their ids or ask."""
    kinds: list[tuple[set[str], set[str], Part]] = []  # measures, people, one of the parts
    for part in parts:
        measures, people = set(map(names.fold, part.values.columns)), _people(part)
        alike = [kind for kind in kinds if kind[0] & measures]
        kinds = [kind for kind in kinds if not kind[0] & measures]
        kinds.append((measures.union(*(k[0] for k in alike)), people.union(*(k[1] for k in alike)), part))
    kinds.sort(key=lambda kind: (-len(kind[1]), min(kind[1])))
    renamed, known = dict[str, str](), set[str]()
    for _, people, part in kinds:
        smaller = min(len(people), len(known))
        if smaller >= _FEWEST_STRANGERS and len(people & known) < _LEAST_SHARED * smaller:
            link = links(people, known) or _by_number(people, known)
            if 2 * len(link) <= smaller:
                raise InputError(
                    f"{part.sources[0]} has ids such as {min(people - known)!r}, and {kinds[0][2].sources[0]} such "
                    f"as {min(known - people)!r}: the tables share almost nobody. Name a column that they share "
                    "with --person, or write the ids alike. If they are different people, audit each table alone."
                )
            renamed |= link
            text = "Tables write their ids in different ways; {n} id(s) are matched by their numbers."
            log.add("chosen", text, n=len(link), where=[f"{a} = {b}" for a, b in link.items()])
        known |= {renamed.get(person, person) for person in people}
    return renamed


def _by_number(ours: set[str], theirs: set[str]) -> dict[str, str]:
    """Match "ZQ101" to a bare "101". With letters on both sides, as in "C01" and "P01", they may be two arms."""
    if not any(all(map(str.isdigit, side)) for side in (ours, theirs)):
        return {}
    return one_to_one(ours, theirs, lambda label: re.sub(r"^(.*\D)?0*(?=\d+$)", "", label))
