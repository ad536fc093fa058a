"""Identifiers outside a table's cells: in headers, title rows, column names, paths and people's ids."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from wearaudit.data.study import IdentifierKind
from wearaudit.formats import names
from wearaudit.formats.identifiers import finds, rules
from wearaudit.formats.notes import Log
from wearaudit.formats.storage import files

_EMPTY = {"", "x", "na", "null", "none", "unknown", "notset", "notes"}
# After another word these may be a file's name or a place in memory.
_VAGUE = ("name", "address", "id")
_CHANCE = 0.1  # of the ids: well above the share of random ones that look like a name or a serial
_LONGEST_LABEL = 4  # words, as in "participant date of birth"
_LABELLED = re.compile(r"(?:^|[,;|#])\s*([^\W\d][\w .'-]{0,40}?)\s*[:=]\s*([^,;|]*)")
_ABOUT = re.compile(r"\b(?:for|of) ((?:[A-Z][^\W\d_]+[ -]){1,2}[A-Z][^\W\d_]+)")


def clean(value: object) -> str:
    """A header's value, or "" for what devices write in place of one."""
    text = "" if value is None else str(value).replace("\0", "").strip()
    return "" if names.key(text) in _EMPTY else text


def in_field(name: str, value: object, where: str, log: Log, kind: IdentifierKind | None = None) -> None:
    """Report a header's field if it is of a known `kind`, or if its name or its form says so."""
    text = clean(value)
    found = rules.in_text(text)
    if kind is None:
        kind = rules.by_name(name)
        if names.is_person(name) and (kind is None or any(map(str.isdigit, text))):
            kind = "subject field"
    if kind == "subject field" and rules.is_full_name(text):
        kind = "name"
    if text and kind and not any(part == text for _, part in found):
        found.append((kind, text))
    for each, part in found:
        log.finds.add(each, finds.HEADER + name.strip(), [part], [where])


def is_identifier(name: str, value: object) -> bool:
    """Whether `in_field` reports this field by its name or its form."""
    return _is_label(name) or bool(rules.in_text(clean(value)))


def in_titles(rows: Iterable[Sequence[str]], where: str, log: Log) -> None:
    """Search the rows above a table, where a label and its value share a cell or lie side by side."""
    for row in rows:
        cells = [cell.strip() for cell in row if cell.strip()]
        for cell, following in zip(cells, [*cells[1:], ""], strict=False):
            _in_title(cell, following, where, log)


def _in_title(cell: str, following: str, where: str, log: Log) -> None:
    labelled = [(name, value.strip() or following) for name, value in _LABELLED.findall(cell)]
    is_bare_label = not labelled and len(cell.split()) < _LONGEST_LABEL
    for name, value in [(cell, following)] if is_bare_label else labelled:
        if label := _known_label(name):
            in_field(label, value, where, log)
    for kind, value in rules.in_text(cell):
        if not any(_is_label(name) and value in given for name, given in labelled):
            log.finds.add(kind, finds.HEADER + "title", [value], [where])
    named = [name for name in _ABOUT.findall(cell) if rules.is_full_name(name)]
    log.finds.add("name", finds.HEADER + "title", named, [where])


def _known_label(text: str) -> str | None:
    """The last words of the text, if they are a label of ours. Reports repeat it, so it must be no part of a title."""
    words = text.split()
    endings = [" ".join(words[i:]) for i in range(max(len(words) - _LONGEST_LABEL, 0), len(words))]
    known = [ending for ending in endings if _is_label(ending)]
    if len(words) > 1:
        known = [ending for ending in known if ending.lower() not in _VAGUE]
    # Most labels have two words, as "Serial Number" has.
    return min(known, key=lambda ending: abs(len(ending.split()) - 2), default=None)


def _is_label(text: str) -> bool:
    return bool(names.is_person(text) or rules.by_name(text))


def without_identifiers(header: Sequence[str], where: str, log: Log) -> tuple[str, ...]:
    """Column names with any address, phone number or serial in them masked."""
    found = rules.in_text("\n".join(header))
    for kind, value in found:
        log.finds.add(kind, finds.COLUMN_NAME, [value], [where])
    return tuple(map(finds.mask_forms, header) if found else header)


def in_paths(paths: Iterable[Path], root: Path, log: Log) -> None:
    """Search the names from the study's own folder down, since they would be shared with it."""
    seen = set()
    for path in paths:
        below = (root.name, *files.below(files.absolute(path), root))
        for depth, name in enumerate(below, 1):
            if below[:depth] not in seen:
                seen.add(below[:depth])
                bare = files.stem(name) if depth == len(below) else files.without_zip(name)
                if rules.in_text(bare):
                    log.finds.search(bare, finds.PATH, [str(root.joinpath(*below[1:depth]))])


def identifying(people: Collection[str], *, called_names: bool = False) -> list[tuple[IdentifierKind, str]]:
    """The ids that are no pseudonyms. `called_names`: their column says that they are names."""
    # A word that all ids share makes them a series, as in "runner_alpha" and "runner_beta".
    series = len(people) > 2 and _share_a_word(people)
    found: list[tuple[IdentifierKind, str]] = []
    for person in people:
        if forms := rules.in_text(person):
            found += forms
        elif not series and (
            rules.is_full_name(person) or (called_names and re.fullmatch(r"\D{3,}", person))
        ):
            found.append(("name", person))
    # Among many random ids, a few look like a serial or like a name without a space by chance.
    doubtful = [
        (kind, value)
        for kind, value in found
        if kind == "device serial" or (kind == "name" and " " not in value)
    ]
    by_chance = not called_names and len(doubtful) < _CHANCE * len(people)
    return [one for one in found if one not in doubtful] if by_chance else found


def _share_a_word(people: Collection[str]) -> bool:
    first, *others = people
    return any(all(word in names.words(other) for other in others) for word in names.words(first))


def in_ids(people: Collection[str], where: Iterable[str], log: Log, *, called_names: bool = False) -> None:
    found = identifying(people, called_names=called_names)
    for kind in {kind for kind, _ in found}:
        log.finds.add(kind, finds.PERSON_ID, [value for each, value in found if each == kind], where)
