"""The ways in which one id may be written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import combinations

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import SheetSource

_ROUNDED = re.compile(r"\d(\.\d+)?[eE]\+\d+")
_PREFIX = re.compile(rf"^({names.ANY_PERSON}|sub|pt|p|s)?(id)?0*(?=\d+$)")


def clean_id(label: str, source: SheetSource) -> str:
    label = unicodedata.normalize("NFC", label).strip()
    if _ROUNDED.fullmatch(label):
        raise InputError(
            f"{source}: the id {label!r} was rounded, so several people may share it. "
            "Export the table again with its ids as text."
        )
    return label[:-2] if label.endswith((".0", ",0")) and label[:-2].isdigit() else label


@lru_cache(maxsize=2**16)
def loose(label: str) -> str:
    """An id without its letter case, punctuation and leading zeros: "ZQ-007" and "zq7" are both "zq 7"."""
    runs = re.findall(r"\d+|[^\W\d_]+", label.casefold())
    return " ".join(run.lstrip("0") or "0" for run in runs) or label


def one_spelling(labels: Collection[str], are_two: Callable[[str, str], bool], log: Log) -> dict[str, str]:
    """The longest spelling for ids that are `loose`ly alike, unless the data show that some `are_two` people."""
    spelling = {}
    for group in _by_key(labels, loose).values():
        if len(group) > 1 and not any(are_two(a, b) for a, b in combinations(group, 2)):
            spelling.update(dict.fromkeys(group, max(group, key=len)))
            text = "{n} id(s) written with different letter case, punctuation or zeros counted as one person each."
            log.add("chosen", text, where=[" = ".join(group)])
    return spelling


def links(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """Match ids such as a file's `subject_01` to others such as a column's `1`, where each has just one match."""
    if set(ours) <= set(theirs):
        return {label: label for label in ours}
    numbered = one_to_one(ours, theirs, lambda label: _PREFIX.sub("", names.key(label.split("/")[-1])))
    return numbered | one_to_one(ours, theirs, loose)


def one_to_one(ours: Collection[str], theirs: Collection[str], key: Callable[[str], str]) -> dict[str, str]:
    """The pairs of ids that are alone on their sides with one `key`."""
    if not ours or not theirs:
        return {}
    left, right = _by_key(ours, key), _by_key(theirs, key)
    return {some[0]: right[k][0] for k, some in left.items() if len(some) == len(right[k]) == 1}


def _by_key(labels: Collection[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for label in sorted(labels):
        groups[key(label)].append(label)
    return groups
