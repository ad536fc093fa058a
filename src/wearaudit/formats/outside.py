"""Formats that are defined outside wearaudit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol, runtime_checkable

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets import frames
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.storage.entries import FileEntry


@runtime_checkable
class Format(Protocol):
    """A kind of file that you turn into data frames. Give it to `read` as `formats=[...]`.

    The frames are read like any table: their people, times and identifiers are found, rows that come every
    second or faster become signals, and each column has a fate. Return every field that the file holds, since
    one that you leave out is neither audited nor reported. On a cluster, the object is sent to the
    workers, which read signals again when they need them.
    """

    @property
    def name(self) -> str:
        """What messages call the format."""

    def recognises(self, file: FileEntry) -> bool:
        """Whether the file is in this format. Every file is asked, so look only at `path` and `opening`."""

    def read(self, file: FileEntry) -> object:
        """A polars or pandas frame, or a list of them. Raise `InputError` if the file is damaged."""


def checked(formats: Iterable[object]) -> tuple[Format, ...]:
    """The formats, once each is known to have the right parts."""
    accepted = []
    for candidate in formats:
        if isinstance(candidate, type) or not isinstance(candidate, Format):
            raise InputError(
                f"A format must be an object with `name`, `recognises` and `read`; got {candidate!r}."
            )
        accepted.append(candidate)
    return tuple(accepted)


def format_of(entry: FileEntry, formats: Sequence[Format]) -> Format | None:
    """The first of the formats that recognises the file."""
    return next((candidate for candidate in formats if candidate.recognises(entry)), None)


def read_sheets(file_format: Format, entry: FileEntry) -> list[Sheet]:
    """The file's tables that have rows."""
    result = file_format.read(entry)
    tables = result if isinstance(result, list | tuple) else [result]
    sheets = []
    for number, table in enumerate(tables, 1):
        tab = f"sheet {number}" if len(tables) > 1 else None
        sheets.append(replace(frames.to_sheet(table), source=SheetSource(entry.path, tab)))
    return [sheet for sheet in sheets if sheet.frame.height]
