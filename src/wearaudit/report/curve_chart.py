"""Where each part of an audit's chart lies, for the template `curves.svg`.

Matplotlib draws the other charts. It takes a tenth of a small audit's time to import and to draw these few lines.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle

from wearaudit.data.results import Curve
from wearaudit.report.styles import CHANCE, LIMIT, STYLES

# In points, so that the text stays legible at a phone's width. The key adds to the height, above 0.
WIDTH, HEIGHT = 310, 210
LEFT, RIGHT, TOP, BOTTOM = 54, 299, 10, 175  # of the area between the axes
INSET = 11  # from either side of it to the nearest point
TICK_GAP = 29  # the least between two labels along the horizontal axis
KEY_ROW, KEY_SAMPLE, KEY_LETTER = (
    12,
    22,
    4.3,
)  # the height of a row; the widths of a line's sample and a letter
AXES = {
    "days": "Days that the attacker knows",
    "seconds": "Seconds that the attacker knows",
    "people": "People in the release",
}

Place = tuple[float, float]


@dataclass(frozen=True)
class Line:
    """`band` is the outline of its interval. `marker` is the id of a shape in the template."""

    label: str
    colour: str
    places: list[Place]
    band: Sequence[Place] = ()
    marker: str = ""
    dashes: str = "none"


@dataclass(frozen=True)
class CurveChart:
    """Each tick is a place along its axis, and a label. `key` has the place of each line's entry."""

    title: str
    lines: list[Line]
    key: list[Place]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def lay_out(curves: Sequence[Curve], max_risk: float) -> CurveChart:
    """Rates with their intervals, beside chance and the limit, against a logarithmic axis."""
    against, first = curves[0].against, curves[0].points
    every = sorted({point.at for curve in curves for point in curve.points})

    def x(at: float) -> float:
        share = math.log(at / every[0]) / math.log(every[-1] / every[0])
        return round(LEFT + INSET + share * (RIGHT - LEFT - 2 * INSET), 1)

    lines = []
    for curve, (colour, marker) in zip(curves, cycle(STYLES), strict=False):
        label = f"{curve.label} known" if against == "people" else curve.label
        rates = [(x(point.at), _y(point.rate)) for point in curve.points]
        lows = [(x(point.at), _y(point.low)) for point in curve.points]
        highs = [(x(point.at), _y(point.high)) for point in reversed(curve.points)]
        lines.append(Line(label, colour, rates, lows + highs, marker))
    lines.append(
        Line("chance", CHANCE, [(x(point.at), _y(point.chance)) for point in first], dashes="1.5 2.5")
    )
    lines.append(Line("limit", LIMIT, [(LEFT, _y(max_risk)), (RIGHT, _y(max_risk))], dashes="4 2"))
    x_ticks = _spaced((x(at), f"{at:,g}") for at in reversed(every))
    y_ticks = [(_y(percent / 100), f"{percent}%") for percent in range(0, 101, 20)]
    return CurveChart(AXES[against], lines, _key([line.label for line in lines]), x_ticks, y_ticks)


def _key(labels: list[str]) -> list[Place]:
    """In as many columns as the longest label allows."""
    width = KEY_SAMPLE + KEY_LETTER * max(map(len, labels))
    columns = max(int(WIDTH / width), 1)
    rows = math.ceil(len(labels) / columns)
    return [(n % columns * (WIDTH // columns), (n // columns - rows) * KEY_ROW) for n in range(len(labels))]


def _y(rate: float) -> float:
    return round(BOTTOM - rate * (BOTTOM - TOP), 1)


def _spaced(ticks: Iterable[tuple[float, str]]) -> list[tuple[float, str]]:
    """From the right, those whose labels have room."""
    kept: list[tuple[float, str]] = []
    for place, label in ticks:
        if not kept or kept[-1][0] - place >= TICK_GAP:
            kept.append((place, label))
    return kept
