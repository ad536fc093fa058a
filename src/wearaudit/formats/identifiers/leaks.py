"""Searches a release, before it is shared, for the ids and identifiers of the study that it was made from."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Literal

import polars as pl

from wearaudit.data.account import PERSON_MARK
from wearaudit.data.study import Study
from wearaudit.formats import names
from wearaudit.formats.identifiers import vocabulary
from wearaudit.formats.sheets.cells import blocks
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry, members
from wearaudit.formats.study_columns import all_frames

_ID, _BIRTH = "a participant's id", "a birth date"
_COMMON = 5  # people who share a category, so that it may be released
_MOST_NAMES = 2_000  # Among more, nearly every word is someone's name.
_NUMBER = r"^\s*[-+]?\d{0,6}([.,]\d*)?([eE][-+]?\d+)?\s*$|^\s*[-+]?\d+\.\d*[1-9]\d*\s*$"
# Short ids count only in the person's column. In running text and among times, a date is the data's own.
_TextKind = Literal["person", "cells", "text"]
_ZIPS = (".zip", ".xlsx", ".docx")


@dataclass(frozen=True)
class _Secrets:
    """`telling` are phrases by what they are, as `_spaced` gives them. `short` are the keys of the other ids."""

    telling: dict[str, list[str]]
    short: pl.Series
    person_columns: set[str]
    time_columns: set[str]
    number_columns: set[str]
    shared_names: set[str]


def find_leaks(study: Study, folder: Path) -> list[str]:
    """A message for each place under `folder` that holds an id or a direct identifier of `study`.

    File names and all text are searched by whole token, in any letter case. Ids that are numbers, very short or
    ordinary words are looked for only in the person's column and in file names. No message repeats a value.
    """
    wanted = _secrets(study)
    messages = []
    for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
        parts = path.relative_to(folder).parts
        in_names = [_in_name(part, wanted, is_file=i == len(parts)) for i, part in enumerate(parts, 1)]
        shown = "/".join("***" if found else part for part, found in zip(parts, in_names, strict=True))
        messages += [f"{shown}: its path holds {what}." for found in in_names for what in found]
        for place, cells, sought in _texts(FileEntry(path), wanted):
            messages += [f"{shown}: {place} holds {what}." for what in _search(cells, wanted, sought)]
    return list(dict.fromkeys(messages))


def _secrets(study: Study) -> _Secrets:
    traits = [] if study.attributes is None else study.attributes["person"].to_list()
    ids = {*study.people, *traits, *(person for table in study.account.tables for person in table.people)}
    telling: dict[str, set[str]] = defaultdict(set)
    telling[_ID] = {
        person for person in ids if vocabulary.is_telling(person) and not names.key(person).isdigit()
    }
    short = {names.key(person) for person in ids - telling[_ID]}
    for kind, values in study.account.secrets.items():
        what = _BIRTH if kind == "birth date" else f"a direct identifier ({kind})"
        telling[what] |= {value for value in values if _is_sought(kind, value)}
        if kind == "name" and len(values) <= _MOST_NAMES:
            words = {word for value in values for word in vocabulary.telling_words(value)}
            telling[what] |= set(filter(vocabulary.is_telling, words))
    # What the study says in its own audited words, such as a site called after a town, gives no one away.
    columns = list(study.account.columns())
    said = [*study.columns, *(c.header for c in columns), *_common_categories(study)]
    allowed = "".join(_spaced(pl.Series(said, dtype=pl.String)))
    phrases = {}
    for what, sought in telling.items():
        if not sought:
            continue
        spaced = _spaced(pl.Series(list(sought), dtype=pl.String))
        spaced = pl.concat([spaced, " " + spaced.str.replace_all("[ ,]", "") + " "]).unique()
        harmless = pl.Series([allowed]).str.extract_many(spaced.to_list(), overlapping=True).explode()
        phrases[what] = spaced if what == _ID else spaced.filter(~spaced.is_in(harmless.implode()))
    parts = {part for table in study.account.tables for part in table.pattern.split("/")}
    return _Secrets(
        {what: some.to_list() for what, some in phrases.items() if len(some)},
        pl.Series(sorted(short), dtype=pl.String),
        {"person", *(names.fold(c.header) for c in columns if c.role == "person")},
        {names.fold(c.header) for c in columns if c.time_format},
        {
            names.fold(name)
            for c in columns
            if c.type in ("integer", "float")
            for name in (c.header, *c.names)
        },
        {files.stem(part) for part in parts if PERSON_MARK not in part},
    )


def _is_sought(kind: str, value: str) -> bool:
    if kind == "free text":
        return len(names.words(value)) > 3
    if kind == "place" and re.fullmatch(r"[-\d.]+", value):
        return False
    if kind == "birth date":
        return len(names.words(value)) > 2 or not value.isdigit()
    return vocabulary.is_telling(value)


def _common_categories(study: Study) -> Iterator[str]:
    for frame in all_frames(study):
        for column in frame.get_columns()[1:]:
            if column.dtype == pl.String:
                pairs = pl.DataFrame({"person": frame["person"], "value": column}).drop_nulls().unique()
                yield from pairs.group_by("value").len().filter(pl.col("len") >= _COMMON)["value"]


def _spaced(text: pl.Series) -> pl.Series:
    """Lower-case words with a space on either side. A comma stays, so that a phrase does not span a list's items."""
    words = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\p{L}\p{M}\p{N},]+", " ")
    return " " + words.str.replace_all(" ?, ?", " , ").str.strip_chars() + " "


def _search(cells: pl.Series, wanted: _Secrets, sought: _TextKind) -> list[str]:
    """Which kinds of secret the cells hold."""
    cells = cells.drop_nulls()
    found = []
    if sought == "person":
        keys = cells.unique().str.strip_suffix(".0").str.to_lowercase().str.replace_all(r"[\W_]+", "")
        if keys.is_in(wanted.short.implode()).any():
            found.append(_ID)
    spaced = _spaced(cells.filter(~cells.str.contains(_NUMBER)).unique())
    if spaced.is_empty():
        return found
    for what, phrases in wanted.telling.items():
        if (what != _BIRTH or sought != "text") and spaced.str.contains_any(phrases).any():
            found.append(what)
    return found


def _in_name(name: str, wanted: _Secrets, *, is_file: bool) -> list[str]:
    found = _search(pl.Series([name]), wanted, "text")
    stem = files.stem(name) if is_file else name
    if files.stem(name) not in wanted.shared_names:
        words = re.findall(r"[^\W_]+", vocabulary.NUMBERED.sub(" ", stem).lower())
        keys = {*words, *map("".join, pairwise(words)), names.key(stem)}
        # A word such as "rose" is an id only where it is the whole name.
        keys = {key for key in keys if not vocabulary.is_ordinary(key) or key == names.key(stem)}
        if wanted.short.is_in(list(keys)).any():
            found.append(_ID)
    return found


def _texts(entry: FileEntry, wanted: _Secrets) -> Iterator[tuple[str, pl.Series, _TextKind]]:
    """A file's text in pieces, each with where it lies and what is sought in it."""
    name = entry.path.name.lower()
    if name.endswith(_ZIPS):
        for member in members(entry):
            yield "a file's name within it", pl.Series([member.members[-1]]), "text"
            yield from _texts(member, wanted)
        return
    columns = _distinct_cells(entry, wanted)
    if columns is None:
        yield (
            "its text",
            pl.Series(entry.read().decode(errors="replace").splitlines(), dtype=pl.String),
            "text",
        )
        return
    headers = [column.name for column in columns]
    yield "its header", pl.Series(headers), "text"
    people = _person_headers(headers, wanted)
    for number, column in enumerate(columns, 1):
        timed = names.is_time(column.name) or names.fold(column.name) in wanted.time_columns
        if column.name in people:
            yield f"column {number}", column.cast(pl.String), "person"
        elif column.dtype.is_nested():
            yield f"column {number}", pl.Series(list(map(str, column.to_list()))), "cells"
        elif names.fold(column.name) in wanted.number_columns:
            yield f"column {number}", column.cast(pl.String), "cells"
        elif not (column.dtype.is_float() or column.dtype == pl.Duration):
            yield f"column {number}", column.cast(pl.String, strict=False), "text" if timed else "cells"


def _person_headers(headers: list[str], wanted: _Secrets) -> list[str]:
    named_as_source = [header for header in headers if names.fold(header) in wanted.person_columns]
    return named_as_source or list(filter(names.is_person, headers))


def _distinct_cells(entry: FileEntry, wanted: _Secrets) -> list[pl.Series] | None:
    """Of each column of a Parquet file or of a regular CSV file."""
    suffix = entry.path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _distinct(pl.read_parquet(entry.read()), wanted)
    if suffix not in (".csv", ".tsv"):
        return None
    try:
        by_block = [_distinct(frame, wanted) for frame in _csv_blocks(entry)]
    except pl.exceptions.PolarsError:
        return None  # It is searched line by line instead.
    return [pl.concat(parts) for parts in zip(*by_block, strict=True)]


def _csv_blocks(entry: FileEntry) -> Iterator[pl.DataFrame]:
    """As text, a whole table would take several times its file's size."""
    separator = max(",;\t", key=entry.opening.partition("\n")[0].count)
    read = partial(pl.read_csv, separator=separator, infer_schema=False, encoding="utf8-lossy")
    with entry.open() as stream:
        pieces = blocks(stream)
        first = read(next(pieces, b""))
        yield first
        header = first.clear().write_csv(separator=separator).encode()
        yield from (read(header + piece) for piece in pieces)


def _distinct(frame: pl.DataFrame, wanted: _Secrets) -> list[pl.Series]:
    people = _person_headers(frame.columns, wanted)
    columns = []
    for column in frame:
        if column.dtype.is_nested():
            columns.append(column)
        elif column.name not in people and names.fold(column.name) in wanted.number_columns:
            # Some measure of some person equals a long code by chance.
            columns.append(column.filter(column.cast(pl.Float64, strict=False).is_null()).unique())
        else:
            columns.append(column.unique())
    return columns
