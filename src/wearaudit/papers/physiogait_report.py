"""PhysioGait's results as files and as a short text."""

from collections.abc import Iterable
from pathlib import Path

from wearaudit.papers.output import write_json, writing_to
from wearaudit.papers.physiogait_figure import draw_figure4
from wearaudit.papers.physiogait_results import TABLES, Cell, PhysioGaitReproduction, Rate, grouped

LEGEND = "Each cell is pair accuracy (chance 50) / identification from one episode, in percent"


def write_physiogait(result: PhysioGaitReproduction, out: Path) -> list[Path]:
    """Write tables.md, physiogait.json and, if it was measured, figure4.png into the folder `out`."""
    tables, numbers, figure = out / "tables.md", out / "physiogait.json", out / "figure4.png"
    curves = [cell for cell in result.cells if cell.table == "figure4" and not cell.reason]
    with writing_to(out):
        tables.write_text(_markdown(result), encoding="utf-8")
        write_json(result, numbers)
        if curves:
            draw_figure4(result, curves, figure)
    return [tables, numbers, figure] if curves else [tables, numbers]


def physiogait_summary(result: PhysioGaitReproduction) -> str:
    """The model that names the most in each row of each table, and P4, the paper's best, beside it."""
    lines = []
    for (cohort, split), row in grouped(result.cells, lambda cell: (cell.cohort, cell.split)).items():
        lines.append(f"{cohort}, {split}")
        for table, cells in grouped(row, lambda cell: cell.table).items():
            best = max(cells, key=lambda cell: cell.identified.mean if cell.identified else -1)
            paper = [c for c in cells if c.column == "P4" and c.group == best.group and c is not best]
            shown = "; ".join(f"{cell.column} {_both(cell)}" for cell in [best, *paper])
            lines.append(f"  {TABLES[table]}, best ({best.group}): {shown}")
    return "\n".join([*lines, "", f"{LEGEND}. {result.budget}", *result.notes])


def _percent(rate: Rate | None) -> str:
    if rate is None:
        return "n/a"
    return f"{100 * rate.mean:.0f}" + ("" if rate.deviation is None else f"±{100 * rate.deviation:.0f}")


def _both(cell: Cell) -> str:
    return "n/a" if cell.reason else f"{_percent(cell.pairs)} / {_percent(cell.identified)}"


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(text.replace("|", r"\|") for text in line) + " |" for line in lines)


def _markdown(result: PhysioGaitReproduction) -> str:
    spread = ", ± the standard deviation over seeds" if result.seeds > 1 else ""
    parts = ["# PhysioGait's tables", f"{LEGEND}{spread}. {result.budget}", *result.notes]
    cohorts = []
    for cohort in result.cohorts:
        people = ", ".join(f"{count} of {name}" for name, count in cohort.sources.items())
        cohorts.append([cohort.name, cohort.split, people, f"{100 / cohort.people:.1f}"])
    parts.append(_table(["Cohort", "Split", "People", "Chance of identification"], cohorts))
    for (table, group), cells in grouped(result.cells, lambda cell: (cell.table, cell.group)).items():
        amount = "" if group == str(cells[0].episodes) else f", {cells[0].episodes}"
        rows = grouped(cells, lambda cell: (cell.cohort, cell.split))
        header = ["Cohort", "Split", *dict.fromkeys(cell.column for cell in cells)]
        parts.append(f"## {TABLES[table]}: {group}{amount}")
        parts.append(_table(header, ([*key, *map(_both, row)] for key, row in rows.items())))
    reasons = dict.fromkeys(f"n/a for {cell.cohort}: {cell.reason}." for cell in result.cells if cell.reason)
    return "\n\n".join([*parts, *reasons]) + "\n"
