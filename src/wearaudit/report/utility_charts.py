"""The original beside a release, as SVG. All that is drawn is an aggregate of at least five people."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, MultipleLocator, PercentFormatter, StrMethodFormatter

from wearaudit.data.utility import Effects, Profile
from wearaudit.report.charts import data_url

ORIGINAL, RELEASE, FAILED = "#8a929c", "#1f4e8c", "#a4262c"


def distribution_chart(profile: Profile) -> str:
    figure, axes = _small_axes()
    at = np.array(profile.at)
    width = at[1] - at[0] if len(at) > 1 else 1.0
    edges = np.append(at, at[-1] + width) - width / 2
    axes.stairs(
        np.nan_to_num(np.array(profile.original, float)), edges, fill=True, color=ORIGINAL, alpha=0.45
    )
    axes.stairs(np.nan_to_num(np.array(profile.release, float)), edges, color=RELEASE, linewidth=1.6)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _legend(figure, axes)
    return data_url(figure)


def weeks_chart(profile: Profile, dated: bool) -> str:
    figure, axes = _small_axes()
    for side, colour in (profile.original, ORIGINAL), (profile.release, RELEASE):
        axes.plot(np.add(profile.at, 1), np.array(side, float), color=colour, marker="o", markersize=2.5)
    _legend(figure, axes)
    for saturday in profile.at:
        if dated and saturday % 7 == 5:
            axes.axvspan(saturday + 0.5, saturday + 2.5, color="#f0f2f5", zorder=0, linewidth=0)
    axes.xaxis.set_major_locator(MultipleLocator(7 if len(profile.at) > 7 else 1, offset=1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("day {x:.0f}"))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    return data_url(figure)


def effects_chart(effects: Effects) -> str:
    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.add_subplot()
    original, release, holds = np.array(effects.original), np.array(effects.release), np.array(effects.holds)
    reach = 1.05 * np.abs([original, release]).max()
    axes.plot([-reach, reach], [-reach, reach], color=ORIGINAL, linewidth=0.8)
    axes.axhline(0, color="#d9dde3", linewidth=0.8)
    axes.axvline(0, color="#d9dde3", linewidth=0.8)
    size = 5 if len(holds) < 100 else 2.5
    for chosen, colour, marker, label in (
        (holds, RELEASE, "o", "holds"),
        (~holds, FAILED, "x", "does not hold"),
    ):
        axes.plot(
            original[chosen], release[chosen], marker, color=colour, markersize=size, alpha=0.6, label=label
        )
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="In the original", ylabel="In the release")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=2, frameon=False, markerscale=6 / size)
    return data_url(figure)


def _small_axes() -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.3, 2.1), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.tick_params(labelsize=9)
    return figure, axes


def _legend(figure: Figure, axes: Axes) -> None:
    drawn = [*axes.patches, *axes.lines]
    figure.legend(
        drawn, ("original", "release"), loc="outside upper right", ncols=2, frameon=False, fontsize=9
    )
