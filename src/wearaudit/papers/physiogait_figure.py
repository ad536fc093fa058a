"""PhysioGait's Figure 4 as a picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from wearaudit.papers.output import STYLES, lighten_frame
from wearaudit.papers.physiogait_results import Cell, PhysioGaitReproduction, Rate, grouped

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_figure4(result: PhysioGaitReproduction, cells: list[Cell], path: Path) -> None:
    """For each cohort, a row of pair accuracy and one of identification; a column for each split."""
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(cell.cohort for cell in cells))
    splits = list(dict.fromkeys(cell.split for cell in cells))
    models = dict.fromkeys(cell.column for cell in result.cells if cell.table == "figure4")
    styles = dict(zip(models, STYLES, strict=False))
    figure = Figure(figsize=(max(3.8 * len(splits), 6.5), 1 + 5.4 * len(names)), layout="constrained")
    figure.suptitle(f"Figure 4. Accuracy against training episodes\n{result.budget}", fontsize="medium")
    grid = figure.subplots(2 * len(names), len(splits), squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    people = {cohort.name: cohort.people for cohort in result.cohorts}
    for (name, split), panel in grouped(cells, lambda cell: (cell.cohort, cell.split)).items():
        row = 2 * names.index(name)
        above, below = grid[row : row + 2, splits.index(split)]
        above.set_title(f"{name}, {split}", parse_math=False, fontsize="medium")
        for model, curve in grouped(panel, lambda cell: cell.column).items():
            _line(above, [(cell.trained, cell.pairs) for cell in curve], model, styles[model])
            _line(below, [(cell.trained, cell.identified) for cell in curve], model, styles[model])
        _finish(above, "Pair accuracy", chance=0.5, bottom=0.45)
        _finish(below, "Identified from one episode", chance=1 / people[name], bottom=-0.02)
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
    lighten_frame(axes)
