"""What the readers are told, and where they put what they find."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from wearaudit.data.errors import InputError
from wearaudit.formats import names
from wearaudit.formats.aside import Aside
from wearaudit.formats.codebook.book import Codebook
from wearaudit.formats.notes import Log
from wearaudit.formats.outside import Format
from wearaudit.formats.sheets.sheet import Sheet
from wearaudit.formats.signals.track import SignalTrack
from wearaudit.formats.storage import files
from wearaudit.formats.storage.entries import FileEntry
from wearaudit.formats.storage.libraries import MissingExtraError
from wearaudit.formats.tables.attributes import Traits

_DEFAULT_NAME = re.compile(r"(takeout-\d{8}T\d{6}Z)(-\d+)*|(export|MyFitbitData)", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What the user said. `person` and `time` name columns, and `order` is that of day, month and year."""

    person: str | None = None
    time: str | None = None
    order: str | None = None
    zone: str | None = None
    codebook: Codebook = field(default_factory=Codebook)
    formats: tuple[Format, ...] = ()
    made_up: bool = False  # whether the ids are no one's, so that one may repeat at a time

    def is_label(self, name: str) -> bool:
        stated = filter(None, [self.person, *(self.person or "").split(","), self.time])
        given = names.fold(name) in map(names.fold, stated)
        return given or self.codebook.is_label(name) or names.is_person(name) or names.is_time(name)


@dataclass
class FoundData:
    """`root` is the study's folder. `signal_columns` are the folded column names of tables that became tracks.

    `profiles` are attributes from headers, each with the path of one of that person's sheets or tracks.
    """

    root: Path
    hints: Hints
    log: Log
    sheets: list[Sheet] = field(default_factory=list)
    tracks: list[SignalTrack] = field(default_factory=list)
    signal_columns: set[str] = field(default_factory=set)
    profiles: list[tuple[Path, Traits]] = field(default_factory=list)
    aside: Aside = field(default_factory=Aside)

    @contextmanager
    def attempt(self, what: str, *entries: FileEntry) -> Iterator[None]:
        """One person's damaged file does not end the job: it is noted as lost, with its cause.

        Otherwise the `entries` are audited, unless the block has declared another fate for them.
        """
        try:
            yield
            for entry in entries:
                if not self.log.fates.is_declared(entry.path):
                    self.log.fates.file(entry.path, "audited")
        except MissingExtraError:
            raise
        except InputError as error:
            self.log.lose(f"{{n}} {what} file(s) with damage or no data.", where=[str(error)])
            for entry in entries:
                self.log.fates.file(entry.path, "unseen", "It is damaged or holds no data.")

    def place(self, home: Path) -> Path:
        """The path that says whose an export is: its folder, less the names that every download is given."""
        home = files.absolute(home)
        if not home.is_relative_to(self.root):
            return self.root
        below = [files.without_zip(name) for name in files.below(home, self.root)]
        chosen = [name for name in below if not _DEFAULT_NAME.fullmatch(name)]
        # Downloads side by side are told apart by their time stamps, but the parts of one are not.
        return self.root.joinpath(*(chosen or [_DEFAULT_NAME.sub(r"\1", name) for name in below]))
