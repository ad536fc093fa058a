"""A release's charts, as SVG that stays legible at a phone's width."""

import io
from itertools import cycle

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from wearaudit.data.protection import ProtectionResults, Trial
from wearaudit.report.styles import LIMIT, STYLES, svg_url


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
    axes.axhline(results.verdict.max_risk, color=LIMIT, linestyle="--", linewidth=1, label="limit")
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
    return svg_url(svg.getvalue())
