"""What became of the columns and rows of a table of signals."""

from collections.abc import Collection, Iterable

from wearaudit.data.account import SourceColumn
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Stack
from wearaudit.formats.signals import signal_times
from wearaudit.formats.signals.signal_columns import Channel
from wearaudit.formats.tables import measures

_NUMBERING = ("sample", "counter", "date")


def declare(
    stack: Stack,
    time: Collection[int],
    keys: tuple[int | None, int | None],
    channels: Iterable[Channel],
    log: Log,
) -> None:
    """`time` are the columns of the time, and `keys` those of the person and the session."""
    person, session = keys
    audited = {i: SourceColumn("", "audited", "time", "time", type="date") for i in time}
    audited |= {
        i: SourceColumn("", "audited", "measure", c.name, type="float") for c in channels for i in c.places
    }
    if person is not None:
        audited[person] = SourceColumn("", "audited", "person", "person")
    if session is not None:
        audited[session] = SourceColumn("", "audited")
    opened = log.fates.of(stack.sources)
    assert opened is not None
    for place, column in enumerate(opened.columns):
        if place in audited:
            log.fates.declare(stack, place, audited[place])
        elif column.fate == "unseen" and _numbers_rows(column.header):
            log.fates.column(stack, place, "harmless", "drop", reason="It only numbers or dates the records.")
        elif column.fate == "unseen":
            log.fates.column(stack, place, "unseen", reason="Columns beside signals that are not audited")
    log.fates.timing(stack, "dated")
    log.fates.rows(stack.sources, stack.origin, "audited")


def _numbers_rows(name: str) -> bool:
    return measures.is_counter(name) or signal_times.is_time(name) or names.key(name) in _NUMBERING
