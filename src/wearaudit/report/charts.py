"""The report's charts, as SVG that stays legible at a phone's width."""

import base64
import io
from collections.abc import Sequence
from itertools import cycle

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from wearaudit.data.protection import ProtectionResults, Trial
from wearaudit.data.results import Curve

STYLES = (("#1f4e8c", "o"), ("#c2571a", "s"), ("#2d7d5a", "^"), ("#7b4b9e", "D"), ("#6b6b6b", "v"))
AXES = {
    "days": "Days that the attacker knows",
    "seconds": "Seconds that the attacker knows",
    "people": "People in the release",
}


def line_chart(curves: Sequence[Curve], max_risk: float) -> str:
    """Rates with their intervals, beside chance and the limit, as a data URL."""
    against = curves[0].against
    figure = Figure(figsize=(4.3, 3.3))
    axes = figure.add_axes((0.175, 0.145, 0.79, 0.69))
    for curve, (colour, marker) in zip(curves, cycle(STYLES), strict=False):
        at, rate, low, high = zip(*((p.at, p.rate, p.low, p.high) for p in curve.points), strict=True)
        label = f"{curve.label} known" if against == "people" else curve.label
        axes.plot(at, rate, color=colour, marker=marker, markersize=3.5, label=label, clip_on=False)
        axes.fill_between(at, low, high, color=colour, alpha=0.1, linewidth=0)
    at = tuple(point.at for point in curves[0].points)
    axes.plot(at, [point.chance for point in curves[0].points], color="#555", linestyle=":", label="chance")
    axes.axhline(max_risk, color="#a4262c", linestyle="--", linewidth=1, label="limit")
    axes.set(xscale="log", ylim=(0, 1), xlabel=AXES[against], ylabel="Picked out")
    ticks = [at[-1]]
    for value in reversed(at):
        if value * (at[-1] / at[0]) ** 0.13 < ticks[-1]:
            ticks.append(value)
    axes.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e6e6e6")
    figure.legend(loc="upper center", ncols=3, frameon=False, fontsize=8.5, columnspacing=1, handlelength=1.6)
    return data_url(figure)


def frontier_chart(results: ProtectionResults) -> str:
    """Each recipe's risk against its loss of utility, and the one that was chosen."""
    figure = Figure(figsize=(5.2, 4.0))
    axes = figure.add_axes((0.14, 0.12, 0.83, 0.66))

    def risk_of(trial: Trial) -> float:
        return trial.mean_risk if results.personal and trial.mean_risk is not None else trial.risk

    families = dict.fromkeys(trial.family for trial in results.frontier)
    for family, (colour, marker) in zip(
        families, cycle((*STYLES, ("#b08900", "P"), ("#0f8a9d", "X"))), strict=False
    ):
        loss, risk = zip(
            *sorted((t.loss, risk_of(t)) for t in results.frontier if t.family == family), strict=True
        )
        axes.plot(
            loss, risk, color=colour, marker=marker, markersize=4, linewidth=0.8, label=family, clip_on=False
        )
    chosen = results.chosen
    axes.plot(
        chosen.loss,
        risk_of(chosen),
        "*",
        color="#000",
        fillstyle="none",
        markersize=14,
        label="chosen",
        clip_on=False,
    )
    axes.axhline(results.verdict.max_risk, color="#a4262c", linestyle="--", linewidth=1, label="limit")
    measured = "on average over the scenarios" if results.personal else "by the worst attack"
    axes.set(xlim=(0, None), ylim=(0, 1), xlabel="Utility lost", ylabel=f"Picked out, {measured}")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="upper center", ncols=3, frameon=False, fontsize=8, columnspacing=1, handlelength=1.6)
    return data_url(figure)


def data_url(figure: Figure) -> str:
    svg = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "wearaudit"}):
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
