"""A codebook's rows, and which of them speaks of a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path

from wearaudit.data.account import PERSON_MARK, Meaning
from wearaudit.formats import names
from wearaudit.formats.identifiers.finds import MASK
from wearaudit.formats.sheets.sheet import SheetSource
from wearaudit.formats.storage import files

_ANY = re.compile(rf"{re.escape(PERSON_MARK)}|\*+")
_CHOICE = re.compile(r"(.+)___(\w+)")  # how REDCap names the boxes of a multiple choice


@dataclass(frozen=True)
class Row:
    """`file` is a path in which `*` and `PERSON_MARK` match anything, or "" for every file.

    `alias` is another header that the column may have. `place` is the row's own, for messages.
    """

    file: str
    name: str
    meaning: Meaning
    place: str
    alias: str = ""


@dataclass(frozen=True)
class Codebook:
    """A `complete` one lists a whole database, so that it is no fault if the files lack some of its columns."""

    path: Path | None = None
    rows: tuple[Row, ...] = ()
    complete: bool = False

    @cached_property
    def _by_key(self) -> dict[str, list[Row]]:
        index = defaultdict(list)
        for row in self.rows:
            for name in {row.name, row.alias or row.name}:
                index[MASK if MASK in name else _key(name)].append(row)
        return index

    def for_files(self, paths: Collection[Path]) -> "Codebook":
        """If none of the files that it names is here, as in someone else's release, its rows go by name alone."""
        named = {re.sub(r" \[.*\]$", "", row.file) for row in self.rows if "." in row.file}
        if not named or any(_is_of(file, SheetSource(path)) for file in named for path in paths):
            return self
        return replace(self, rows=tuple(replace(row, file="") for row in self.rows))

    def find(self, source: SheetSource | None, header: str) -> Row | None:
        """The row for a column of this table: one that spells its name, before one that names its file."""
        if not self.rows:
            return None
        masked = [
            row for row in self._by_key.get(MASK, ()) if _wildcard(row.name).fullmatch(names.fold(header))
        ]
        alike = [*self._by_key.get(_key(header), ()), *masked]
        fitting = [row for row in alike if _is_of(row.file, source)]
        if not fitting and (choice := _CHOICE.fullmatch(header)) and (whole := self.find(source, choice[1])):
            label = dict(whole.meaning.labels).get(choice[2], choice[2])
            description = f"{whole.meaning.description}: {label}"
            return replace(whole, meaning=Meaning(whole.meaning.role, description=description))
        return max(
            fitting,
            key=lambda row: (names.fold(row.name) == names.fold(header), len(_ANY.sub("", row.file))),
            default=None,
        )

    @property
    def names_person(self) -> bool:
        return any(row.meaning.role == "person" for row in self.rows)

    def is_label(self, header: str) -> bool:
        """Whether any row says that such a column holds no quantity."""
        return any(
            row.meaning.role in ("person", "time", "identifier") or row.meaning.type == "text"
            for row in self._by_key.get(_key(header), ())
        )


def numbered(header: Iterable[str]) -> list[str]:
    """The names by which a codebook tells apart columns that have the same header, as after a join.

    >>> numbered(["id", "date", "ID"])
    ['id', 'date', 'ID (2)']
    """
    seen: Counter[str] = Counter()
    result = []
    for name in header:
        seen[names.fold(name)] += 1
        result.append(name if seen[names.fold(name)] == 1 else f"{name} ({seen[names.fold(name)]})")
    return result


def overlay(below: Meaning, above: Meaning) -> Meaning:
    """What `above` states, and for the rest what `below` does."""
    unstated = Meaning()
    stated = (
        field.name for field in fields(above) if getattr(above, field.name) != getattr(unstated, field.name)
    )
    return replace(below, **{name: getattr(above, name) for name in stated})


def _key(name: str) -> str:
    return names.canonical(name) or names.key(name) or names.fold(name)


def _is_of(file: str, source: SheetSource | None) -> bool:
    """A file is named by the end of its path, with or without its suffix, and a sheet in brackets after it."""
    if not _ANY.sub("", file) or source is None or source.path is None:
        return True
    path = "/" + names.fold(files.absolute(source.path).as_posix())
    bare = path[: path.rindex("/") + 1] + files.stem(path)
    tab = names.fold(source.tab or "")
    pattern = _wildcard("*/" + file.replace("\\", "/").removeprefix("./"))
    return any(map(pattern.fullmatch, (path, bare, f"{path} [{tab}]", f"/{tab}")))


@lru_cache(maxsize=4_096)
def _wildcard(text: str) -> re.Pattern[str]:
    pieces = [re.escape(piece) for piece in _ANY.split(names.fold(text))]
    # Taking the first place at which each piece fits is enough, and never needs a second try.
    middle = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return re.compile(pieces[0] + middle + (f".*{pieces[-1]}" if len(pieces) > 1 else ""), re.DOTALL)
