"""What a study holds, on a terminal."""

from collections.abc import Iterable
from typing import get_args

from rich.console import Console
from rich.table import Table

from wearaudit.data.account import PartFate
from wearaudit.data.inspection import Coverage, Inspection
from wearaudit.report.terminal import places, plain, show_notes
from wearaudit.report.words import count, percent

_FATES: tuple[PartFate, ...] = get_args(PartFate)
_MOST_PLACES = 20  # named for each note: this is the command for finding them


def show_inspection(console: Console, found: Inspection) -> None:
    label = "SIMULATED DATA: " if found.simulated else ""
    console.print(plain(f"{label}{count(found.people, 'person', 'people')}\n", "bold"))
    coverage = [(c.resolution, c.people, c.samples, _days_each(c), c.gaps, c.missing) for c in found.coverage]
    show_table(console, ("By", "People", "Samples", "Days each", "Gaps", "Samples missing"), coverage)
    columns = [(h.name, h.resolution, h.kind, h.people, percent(h.present)) for h in found.columns]
    show_table(console, ("Column or channel", "By", "Kind", "People", "Present"), columns)
    if found.attributes:
        show_table(console, ("Attribute", "People"), found.attributes.items())
    if found.identifiers:
        rows = [(i.kind, i.field, i.count, places(i.where)) for i in found.identifiers]
        show_table(console, ("Direct identifier", "In", "Values", "Files"), rows)
    else:
        console.print("No direct identifier was found.\n")
    if found.fates:
        fates = [(part, *(counts.get(fate, 0) for fate in _FATES)) for part, counts in found.fates.items()]
        show_table(console, ("Input", *(fate.capitalize() for fate in _FATES)), fates)
    show_notes(console, found.notes, most=_MOST_PLACES)


def _days_each(coverage: Coverage) -> str:
    fewest, median, most = coverage.days_each
    return f"{fewest} to {most} (median {median:g})"


def show_table(console: Console, headings: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> None:
    table = Table(box=None, padding=(0, 2, 0, 0))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(plain(f"{cell:,}" if isinstance(cell, int) else cell) for cell in row))
    console.print(table, "")
