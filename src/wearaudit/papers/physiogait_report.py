"""PhysioGait's tables as Markdown, its Figure 4 as a picture, all of it as JSON, and a short text."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from wearaudit.data.errors import InputError
from wearaudit.papers.physiogait_results import TABLES, Cell, PhysioGaitReproduction, Rate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

K = TypeVar("K", bound=Hashable)

LEGEND = "Each cell is pair accuracy (chance 50) / identification from one episode, in percent"
# Okabe and Ito's colours, with a marker each so that the figure also reads in grey.
_STYLES = [("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D"), ("#000000", "v")]


def write_physiogait(result: PhysioGaitReproduction, out: Path) -> list[Path]:
    """Write tables.md, physiogait.json and, if it was measured, figure4.png into the folder `out`."""
    tables, numbers, figure = out / "tables.md", out / "physiogait.json", out / "figure4.png"
    curves = [cell for cell in result.cells if cell.table == "figure4" and not cell.reason]
    try:
        out.mkdir(parents=True, exist_ok=True)
        tables.write_text(_markdown(result), encoding="utf-8")
        numbers.write_text(json.dumps({"schema": 1, **asdict(result)}, indent=1) + "\n", encoding="utf-8")
        if curves:
            _draw(result, curves, figure)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error
    return [tables, numbers, figure] if curves else [tables, numbers]


def physiogait_summary(result: PhysioGaitReproduction) -> str:
    """The model that names the most in each row of each table, and the paper's own best beside it."""
    lines = []
    for (cohort, split), row in _grouped(result.cells, lambda cell: (cell.cohort, cell.split)).items():
        lines.append(f"{cohort}, {split}")
        for table, cells in _grouped(row, lambda cell: cell.table).items():
            best = max(cells, key=lambda cell: cell.identified.mean if cell.identified else -1)
            paper = [c for c in cells if c.column == "P4" and c.group == best.group and c is not best]
            shown = "; ".join(f"{cell.column} {_both(cell)}" for cell in [best, *paper])
            lines.append(f"  {TABLES[table]}, best ({best.group}): {shown}")
    return "\n".join([*lines, "", f"{LEGEND}. {_budget(result)}", *result.notes])


def _grouped(cells: Iterable[Cell], key: Callable[[Cell], K]) -> dict[K, list[Cell]]:
    groups = defaultdict(list)
    for cell in cells:
        groups[key(cell)].append(cell)
    return groups


def _budget(result: PhysioGaitReproduction) -> str:
    simulated = " The data are simulated." if result.simulated else ""
    return f"Training steps for each network: {result.steps:,}. Seeds: {result.seeds}.{simulated}"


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
    parts = ["# PhysioGait's tables", f"{LEGEND}{spread}. {_budget(result)}", *result.notes]
    cohorts = [
        [
            c.name,
            c.split,
            ", ".join(f"{n} of {name}" for name, n in c.sources.items()),
            f"{100 / c.people:.1f}",
        ]
        for c in result.cohorts
    ]
    parts.append(_table(["Cohort", "Split", "People", "Chance of identification"], cohorts))
    for (table, group), cells in _grouped(result.cells, lambda cell: (cell.table, cell.group)).items():
        amount = "" if group == str(cells[0].episodes) else f", {cells[0].episodes}"
        rows = _grouped(cells, lambda cell: (cell.cohort, cell.split))
        header = ["Cohort", "Split", *dict.fromkeys(cell.column for cell in cells)]
        parts.append(f"## {TABLES[table]}: {group}{amount}")
        parts.append(_table(header, ([*key, *map(_both, row)] for key, row in rows.items())))
    reasons = dict.fromkeys(f"n/a for {cell.cohort}: {cell.reason}." for cell in result.cells if cell.reason)
    return "\n\n".join([*parts, *reasons]) + "\n"


def _draw(result: PhysioGaitReproduction, cells: list[Cell], path: Path) -> None:
    """For each cohort, a row of pair accuracy and one of identification; a column for each split."""
    from matplotlib.figure import Figure

    names, splits = (list(_grouped(cells, key)) for key in (lambda c: c.cohort, lambda c: c.split))
    models = list(_grouped(result.cells, lambda cell: cell.column if cell.table == "figure4" else ""))
    styles = dict(zip(filter(None, models), _STYLES, strict=False))
    figure = Figure(figsize=(max(3.8 * len(splits), 6.5), 1 + 5.4 * len(names)), layout="constrained")
    figure.suptitle(f"Figure 4. Accuracy against training episodes\n{_budget(result)}", fontsize="medium")
    grid = figure.subplots(2 * len(names), len(splits), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    people = {cohort.name: cohort.people for cohort in result.cohorts}
    for (name, split), panel in _grouped(cells, lambda cell: (cell.cohort, cell.split)).items():
        row = 2 * names.index(name)
        above, below = grid[row : row + 2, splits.index(split)]
        above.set_title(f"{name}, {split}", parse_math=False, fontsize="medium")
        for model, curve in _grouped(panel, lambda cell: cell.column).items():
            _line(above, [(cell.trained, cell.pairs) for cell in curve], model, styles[model])
            _line(below, [(cell.trained, cell.identified) for cell in curve], model, styles[model])
        _finish(above, "Pair accuracy", 0.5, 0.45)
        _finish(below, "Identified from one episode", 1 / people[name], -0.02)
    handles = {
        label: line
        for axes in grid.flat
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(handles.values(), handles.keys(), loc="outside lower center", ncols=6, frameon=False)
    figure.savefig(path, dpi=110)


def _line(axes: "Axes", points: list[tuple[int, Rate | None]], label: str, style: tuple[str, str]) -> None:
    if found := sorted((x, rate.mean, rate.deviation or 0) for x, rate in points if rate):
        x, y, deviation = zip(*found, strict=True)
        axes.plot(x, y, label=label, color=style[0], marker=style[1], markersize=4)
        axes.errorbar(x, y, deviation, fmt="none", color=style[0], linewidth=1)


def _finish(axes: "Axes", label: str, chance: float, bottom: float) -> None:
    axes.set_axis_on()
    axes.axhline(chance, color="#777777", linestyle="--", linewidth=1, label="chance")
    axes.set(xscale="log", xlabel="Training episodes in total", ylabel=label, ylim=(bottom, 1.02))
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
