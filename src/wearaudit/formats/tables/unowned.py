"""Undated tables whose rows belong to none of the study's people."""

from collections.abc import Collection

import numpy as np
import polars as pl

from wearaudit.formats import names
from wearaudit.formats.identifiers import columns, fields, vocabulary
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Stack


def leave_out(stack: Stack, known: Collection[str], log: Log) -> None:
    """Search a table that is nobody's. Without people or numbers it is a codebook, and nothing is lost."""
    everyone = np.arange(len(stack.origin), dtype=np.uint32)
    personal = any(map(names.is_person, stack.header))
    counted = any(2 * column.cast(pl.Float64, strict=False).count() > len(column) for column in stack.columns)
    if {"variable", "field", "column", "unit", "units", "meaning"} & set(map(names.key, stack.header)):
        # What a codebook calls "name" and "notes" is about variables.
        counted = "value" in map(names.key, stack.header)
        personal = personal and counted
    if personal or counted:
        columns.take(stack, range(len(stack.header)), log, everyone)
    else:
        columns.search_cells(stack, log)
    if len(stack.header) == 2:
        # A form has its labels in one column and the answers in the next.
        pairs = zip(
            *(column.cast(pl.String).fill_null("").head(100) for column in stack.columns), strict=True
        )
        if "variable" not in map(names.key, stack.header) and not personal:
            fields.in_titles(pairs, stack.where[0], log)
    text = "{n} table(s) with no time column" + (" and none of the study's people." if personal else ".")
    # Text alone may still be about people, under a heading that is not known as a person's.
    personal = personal or _mentions(stack, known)
    log.add("left out", text, n=len(stack.sources), where=stack.where, lost=personal or counted)
    log.fates.rows(stack.sources, stack.origin, "unseen" if personal or counted else "harmless")
    opened = log.fates.of(stack.sources)
    if opened and not (personal or counted):
        for place, column in enumerate(opened.columns):
            if column.fate == "unseen":
                log.fates.column(stack, place, "harmless", reason="Its table holds no people and no numbers.")


def _mentions(stack: Stack, known: Collection[str]) -> bool:
    ids = [person for person in known if not person.isdigit() and len(person) > 1]
    text = [column.str.strip_chars() for column in stack.columns if column.dtype == pl.String]
    words = [column.str.extract_all(r"[\w-]+").explode() for column in text]
    telling = list(filter(vocabulary.is_telling, ids))
    return any(cells.is_in(ids).any() for cells in text) or any(some.is_in(telling).any() for some in words)
