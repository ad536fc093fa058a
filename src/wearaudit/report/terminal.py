"""Results and progress on a terminal. Users' text is shown as text, never as markup or control codes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from wearaudit.data.results import Results
from wearaudit.report import audit_words, words

if TYPE_CHECKING:
    from wearaudit.data.study import Note

COLOURS = {"exceeds": "bold red", "inconclusive": "bold yellow", "below": "bold green"}


def plain(text: object, style: str = "") -> Text:
    """Text with its control characters spelled out."""
    characters = (c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(text))
    return Text("".join(characters), style)


def places(where: tuple[str, ...], most: int = 2) -> str:
    listed = ", ".join(where[:most])
    return f"{listed} and {len(where) - most:,} more" if len(where) > most else listed


def show_notes(console: Console, notes: Iterable["Note"], most: int = 1) -> None:
    for note in notes:
        shown = 1 if note.kind == "chosen" else most
        where = f" ({places(note.where, shown)})" if note.where else ""
        console.print(
            Text.assemble((f"{note.kind.capitalize()}: ", "bold"), plain(note.text), plain(where, "dim"))
        )


def show_results(console: Console, results: Results) -> None:
    label = "SIMULATED DATA: " if results.data.simulated else ""
    console.print(plain(f"\n{label}{words.holds(results)}\n", "bold"))
    table = Table(box=None, show_header=False, padding=(0, 2, 1, 0))
    table.add_column(no_wrap=True)
    table.add_column()
    for name, scenario in results.scenarios.items():
        outcome = Text(scenario.outcome or "no verdict", COLOURS.get(scenario.outcome or "", "dim"))
        less = f"{audit_words.with_less(scenario)} " if name in ("other-days", "known-days") else ""
        interval = f"95% interval {words.percent(scenario.low)} to {words.percent(scenario.high)}. "
        table.add_row(
            Text.assemble(name, "\n", outcome),
            Text.assemble(plain(f"{audit_words.sentence(name, scenario)} "), (interval, "dim"), less),
        )
    console.print(table)
    if groups := audit_words.most_telling(results):
        listed = ", ".join(f"{leak.name.lower()} {words.percent(leak.rate)}" for leak in groups)
        console.print(plain(f"Gives most away, with {groups[0].known} known: {listed}."))
    for line in audit_words.findings(results) + audit_words.caveats(results):
        console.print(plain(line))
    verdict = results.verdict.outcome
    console.print(Text.assemble((f"\nVerdict: {verdict}. ", COLOURS[verdict]), audit_words.headline(results)))


@contextmanager
def progress_bar(console: Console) -> Iterator[Callable[[str, int, int], None]]:
    """A bar that follows the calls (label, done, total), and leaves no trace."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)

        def advance(label: str, done: int, total: int) -> None:
            if not done:
                bar.reset(task)
            bar.update(task, description=plain(label).plain, completed=done, total=total)

        yield advance
