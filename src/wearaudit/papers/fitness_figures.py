"""The fitness paper's Figures 2 to 4 as pictures."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from wearaudit.papers.fitness_results import FitnessDataSet, FitnessReproduction
from wearaudit.papers.output import STYLES, lighten_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    DrawPanel = Callable[[Axes, FitnessDataSet], None]

_GREY = "#555555"
_MOST_MARKERS = 40  # on a line: more would run together


def draw_figures(result: FitnessReproduction, out: Path) -> list[Path]:
    """Write figure2.png, figure3.png and figure4.png into the folder `out`, and return their paths."""
    figures: list[tuple[str, str, list[DrawPanel]]] = [
        ("figure2.png", "Figure 2. The target is in the release", [_linkage]),
        ("figure3.png", "Figure 3. The target may be absent: the threshold", [_thresholds, _inclusion]),
        ("figure4.png", "Figure 4. The target is absent half of the time", [_absence]),
    ]
    for name, title, panels in figures:
        _draw(result, title, panels, out / name)
    return [out / name for name, _, _ in figures]


def _draw(result: FitnessReproduction, title: str, panels: Sequence["DrawPanel"], path: Path) -> None:
    """A row for each panel and a column for each data set."""
    from matplotlib.figure import Figure

    columns = len(result.data_sets)
    figure = Figure(figsize=(1 + 5 * columns, 0.5 + 4.2 * len(panels)), layout="constrained")
    figure.suptitle(title)
    for row, panel in zip(figure.subplots(len(panels), columns, squeeze=False), panels, strict=True):
        for axes, data in zip(row, result.data_sets, strict=True):
            panel(axes, data)
            axes.set_title(f"{data.label}, {data.people} people", parse_math=False, fontsize="medium")
            axes.set_ylim(-0.02, 1.02)
            lighten_frame(axes)
            # Below the axes, where no curve can run through it.
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False, fontsize=9)
    figure.savefig(path, dpi=150)


def _linkage(axes: "Axes", data: FitnessDataSet) -> None:
    curves = data.figure2
    for style, (method, curve) in enumerate(curves.methods.items()):
        _line(axes, curves.sizes, curve, method, style)
    axes.plot(curves.sizes, curves.naive, "--", color=_GREY, label="naive")
    _by_size(axes, "P(success)")


def _thresholds(axes: "Axes", data: FitnessDataSet) -> None:
    curves = data.figure3
    _line(axes, curves.thresholds, curves.given_in, "P(success | in)", 2)
    _line(axes, curves.thresholds, curves.given_out, "P(success | out)", 3)
    axes.axvline(curves.paper.threshold, color=_GREY, linestyle=":", label="the paper's threshold")
    axes.set(xlabel="Threshold", ylabel=f"P(success), N = {curves.size}")


def _inclusion(axes: "Axes", data: FitnessDataSet) -> None:
    curves = data.figure3
    _at_both_thresholds(
        axes, data, curves.inclusion, curves.paper.given_inclusion, curves.even.given_inclusion
    )
    axes.set(xlabel="Inclusion probability (p)", ylabel=f"P(success | p), N = {curves.size}")


def _absence(axes: "Axes", data: FitnessDataSet) -> None:
    curves = data.figure4
    _at_both_thresholds(axes, data, curves.sizes, curves.paper, curves.even)
    axes.plot(curves.sizes, curves.naive_rejection, "-.", color=_GREY, label="naive rejection")
    axes.plot(curves.sizes, curves.naive_guessing, "--", color=_GREY, label="naive guessing")
    _by_size(axes, "P(success | p = 0.5)")


def _at_both_thresholds(
    axes: "Axes", data: FitnessDataSet, x: Sequence[float], paper: Sequence[float], even: Sequence[float]
) -> None:
    _line(axes, x, paper, f"score, threshold {data.figure3.paper.threshold:g} (the paper's)", 0)
    _line(axes, x, even, f"score, threshold {data.figure3.even.threshold:g} (hindsight)", 1)


def _line(axes: "Axes", x: Sequence[float], y: Sequence[float], label: str, style: int) -> None:
    colour, marker = STYLES[style]
    axes.plot(
        x, y, label=label, color=colour, marker=marker, markersize=3.5, markevery=1 + len(x) // _MOST_MARKERS
    )


def _by_size(axes: "Axes", ylabel: str) -> None:
    from matplotlib.ticker import MaxNLocator

    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Number of people (N)", ylabel=ylabel)
