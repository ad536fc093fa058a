"""The fitness paper's figures as pictures, JSON and a short text."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from wearaudit.data.errors import InputError
from wearaudit.papers.fitness_results import FitnessDataSet, FitnessReproduction

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    Panel = Callable[[Axes, FitnessDataSet], None]

# Okabe and Ito's colours, with a marker each so that the figures also read in grey.
_STYLES = [("#0072B2", "o"), ("#D55E00", "s"), ("#009E73", "^"), ("#CC79A7", "D")]
_GREY = "#555555"


def write_fitness(result: FitnessReproduction, out: Path) -> list[Path]:
    """Write figure2.png, figure3.png, figure4.png and fitness.json into the folder `out`."""
    figures: list[tuple[str, str, list[Panel]]] = [
        ("figure2.png", "Figure 2. The target is in the release", [_linkage]),
        ("figure3.png", "Figure 3. The target may be absent: the threshold", [_thresholds, _inclusion]),
        ("figure4.png", "Figure 4. The target is absent half of the time", [_absence]),
    ]
    numbers = out / "fitness.json"
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, title, panels in figures:
            _draw(result, title, panels, out / name)
        numbers.write_text(json.dumps({"schema": 1, **asdict(result)}, indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. Choose another --out.") from error
    return [*(out / name for name, _, _ in figures), numbers]


def fitness_summary(result: FitnessReproduction) -> str:
    """Each data set's headline figures, as plain text."""
    parts = [_summary(data) for data in result.data_sets]
    return "\n\n".join([*parts, f"Trials for each point: {result.trials:,}. Seed: {result.seed}."])


def _name(data: FitnessDataSet) -> str:
    return f"{data.name} (simulated)" if data.simulated else data.name


def _summary(data: FitnessDataSet) -> str:
    figure2, figure3 = data.figure2, data.figure3
    rates = ", ".join(f"{method} {curve[-1]:.2f}" for method, curve in figure2.methods.items())
    lines = [
        f"{_name(data)}: {data.people} people, {data.days:,} days; "
        f"{data.left_out} left out for having fewer than {data.min_days} days",
        *(f"  {note.text}" for note in data.notes),
        f"  Named among all {data.people}: {rates} (chance {figure2.naive[-1]:.2f})",
        f"  Success among {figure3.size} when the target may be absent:",
    ]
    for point, which in [(figure3.paper, "the paper's"), (figure3.even, "picked with hindsight")]:
        lines.append(
            f"    threshold {point.threshold:g} ({which}): "
            f"{point.given_in:.2f} if in, {point.given_out:.2f} if out"
        )
    return "\n".join(lines)


def _draw(result: FitnessReproduction, title: str, panels: Sequence["Panel"], path: Path) -> None:
    """A row for each panel and a column for each data set."""
    from matplotlib.figure import Figure

    columns = len(result.data_sets)
    figure = Figure(figsize=(1 + 5 * columns, 0.5 + 4.2 * len(panels)), layout="constrained")
    figure.suptitle(title)
    for row, panel in zip(figure.subplots(len(panels), columns, squeeze=False), panels, strict=True):
        for axes, data in zip(row, result.data_sets, strict=True):
            panel(axes, data)
            axes.set_title(f"{_name(data)}, {data.people} people", parse_math=False, fontsize="medium")
            axes.set_ylim(-0.02, 1.02)
            axes.grid(color="#e5e5e5")
            axes.spines[["top", "right"]].set_visible(False)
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
    colour, marker = _STYLES[style]
    axes.plot(x, y, label=label, color=colour, marker=marker, markersize=3.5, markevery=1 + len(x) // 40)


def _by_size(axes: "Axes", ylabel: str) -> None:
    from matplotlib.ticker import MaxNLocator

    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="Number of people (N)", ylabel=ylabel)
