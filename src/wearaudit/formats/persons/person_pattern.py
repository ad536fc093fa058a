"""Path patterns for `--person`."""

import re
from collections.abc import Sequence
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats.persons.layout_words import Names, PathWord
from wearaudit.formats.storage import files


def compile_pattern(pattern: str, field: str = "person") -> str:
    """A regular expression for `{person}/daily.csv` that captures `field`.

    `*` and any other `{name}` match within one name.
    """
    if "{person}" not in pattern:
        raise InputError(f"--person {pattern!r} lacks {{person}}. Write it like '{{person}}/daily.csv'.")
    pieces = re.split(r"(\{\w*\}|\*+)", pattern.replace("\\", "/").removeprefix("./").strip("/"))
    pieces[::2] = map(re.escape, pieces[::2])
    pieces[1::2] = ["([^/]+?)" if wildcard == f"{{{field}}}" else "[^/]*?" for wildcard in pieces[1::2]]
    return "".join(pieces)


def match_pattern(regex: str, path: Path, root: Path, *, whole: bool = False) -> str | None:
    """What is captured, matching from the study's folder down or, failing that, at the end of the path.

    A zip counts as a folder. `whole`: the last name has no suffix to take off.
    """
    full = files.absolute(path)
    regex = re.sub(r"\\\.zip(?=/|$)", "", regex)
    for parts, template in ((files.below(full, root), "^{}(?:/|$)"), (full.parts, "(?:^|/){}$")):
        parts = tuple(map(files.without_zip, parts))
        for last in parts[-1:] if whole else (files.stem(parts[-1]), parts[-1]):
            if found := re.search(template.format(regex), "/".join((*parts[:-1], last)), re.IGNORECASE):
                return "/".join(found.groups())
    return None


def suggest_pattern(path: Names, person: Sequence[PathWord]) -> str:
    """The pattern that takes these words of a path for the person."""
    parts = []
    for level, name in enumerate(path[: max(max(word.level for word in person) + 1, min(len(path), 2))]):
        here = [word.text for word in person if word.level == level]
        before, _, after = name.partition(here[0]) if len(here) == 1 and here[0] in name else ("", "", "")
        around = ("{session}" + before[-1] if before else "", after[0] + "{session}" if after else "")
        parts.append("{person}".join(around) if here else "{session}")
    return "/".join(parts)
