"""Gathers what was chosen, repaired or left out into one note for each kind of thing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from wearaudit.data.study import Note
from wearaudit.formats.fates import Fates
from wearaudit.formats.identifiers.finds import Finds

NoteKind = Literal["chosen", "repaired", "left out", "suspect"]
KINDS: tuple[NoteKind, ...] = ("chosen", "repaired", "left out", "suspect")


@dataclass
class _Tally:
    count: int = 0
    columns: set[str] = field(default_factory=set)
    where: set[str] = field(default_factory=set)


class Log:
    """Notes in the making. A text may hold `{columns}` and `{n}`; `(s)` follows the count.

    `finds` are the direct identifiers met on the way, which are masked in the notes. `fates` say what
    became of each file, column and row.
    """

    def __init__(self) -> None:
        self._entries: dict[tuple[NoteKind, str, bool], _Tally] = {}
        self.finds = Finds()
        self.fates = Fates()

    def add(
        self,
        kind: NoteKind,
        text: str,
        *,
        n: int = 1,
        columns: Iterable[str] = (),
        where: Iterable[str] = (),
        lost: bool = False,
    ) -> None:
        if n:
            entry = self._entries.setdefault((kind, text, lost), _Tally())
            entry.count += n
            entry.columns.update(columns)
            entry.where.update(where)

    def lose(self, text: str, *, n: int = 1, columns: Iterable[str] = (), where: Iterable[str] = ()) -> None:
        """Note that something which may hold participants' data is unseen. `where` begins with a file's path."""
        self.add("left out", text, n=n, columns=columns, where=where, lost=True)

    def unread(self, what: str, fields: Iterable[str], where: str) -> None:
        """Note the fields of a `what` file that its reader does not know. They may hold anything."""
        unknown = list(fields)
        self.lose(
            f"{what} fields that are not read: {{columns}}.", n=len(unknown), columns=unknown, where=[where]
        )

    def details(self, what: str, fields: Iterable[str], where: str) -> None:
        """Note the vendor's own fields that only add detail to records that are audited."""
        known = list(fields)
        text = (
            f"{what} fields that only add detail to audited records, and are not audited apart: {{columns}}."
        )
        self.add("left out", text, n=len(known), columns=known, where=[where])

    def harmless(self, text: str, path: Path) -> None:
        """Note a file that was shown to say nothing about a person."""
        self.add("left out", text, where=[str(path)])
        self.fates.file(path, "harmless", _alone(text))

    def losses(self) -> Iterator[tuple[str, str]]:
        """Each place that is noted as lost, after what is said of it."""
        for (_, text, lost), entry in self._entries.items():
            if lost:
                yield from ((_alone(text), place) for place in entry.where)

    def extend(self, other: "Log") -> None:
        for (kind, text, lost), entry in other._entries.items():
            self.add(kind, text, n=entry.count, columns=entry.columns, where=entry.where, lost=lost)
        self.finds.extend(other.finds)
        self.fates.extend(other.fates)

    def notes(self) -> tuple[Note, ...]:
        mask = self.finds.mask
        notes = [
            Note(
                kind,
                text.replace("(s)", "" if entry.count == 1 else "s").format(
                    n=f"{entry.count:,}", columns=", ".join(map(self.finds.mask_name, sorted(entry.columns)))
                ),
                tuple(sorted(map(mask, entry.where))),
                lost,
            )
            for (kind, text, lost), entry in self._entries.items()
        ]
        return tuple(sorted(notes, key=lambda note: (KINDS.index(note.kind), note.text)))


def _alone(text: str) -> str:
    """A note's text as it is said of one thing."""
    return text.replace("(s)", "").format(n=1, columns="a part of it")
