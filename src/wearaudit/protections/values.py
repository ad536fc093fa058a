"""Protections that change each value, or leave some out."""

import math
from dataclasses import replace
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from wearaudit.data.arrays import spreads
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel, tidied
from wearaudit.data.threads import import_lock
from wearaudit.protections.base import Count, Positive, TableStep, check_names

# What a person can do in a day. They come from no data set, as differential privacy requires.
PUBLIC_BOUNDS = {
    "steps": (0.0, 40_000.0),
    "calories": (0.0, 6_000.0),
    "heart_rate": (30.0, 200.0),
    "resting_heart_rate": (30.0, 120.0),
    "sleep_minutes": (0.0, 900.0),
}
GRID = 100_000  # steps between a column's bounds
MOST_LISTED = 12  # columns in a sentence; the report and the note list them all elsewhere


def numbers(panel: Panel) -> list[str]:
    return [column.name for column in panel.columns if not column.discrete]


class DropColumns(TableStep, frozen=True, tag="drop-columns"):
    columns: tuple[str, ...]

    def describe(self) -> str:
        others = len(self.columns) - MOST_LISTED
        return (
            f"Left out: {', '.join(self.columns[:MOST_LISTED])}{f' and {others} more' if others > 0 else ''}."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        check_names(self, self.columns, panel.all_names)
        kept = panel.without(self.columns)
        if not kept.columns:
            raise InputError("The recipe drops every daily column, which leaves nothing to release.")
        return kept


class Round(TableStep, frozen=True, tag="round"):
    to: dict[str, Positive]

    def describe(self) -> str:
        return f"Rounded: {', '.join(f'{name} to {unit:g}' for name, unit in self.to.items())}."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        check_names(self, self.to, numbers(panel))
        unit = np.array([self.to.get(name, np.nan) for name in panel.names])
        return panel.with_values(np.where(np.isnan(unit), panel.values, np.round(panel.values / unit) * unit))


def _check_bounds(bounds: dict[str, tuple[float, float]]) -> None:
    if not all(-math.inf < low < high < math.inf for low, high in bounds.values()):
        raise ValueError("each pair of bounds must be finite, the lower one first")


class Clip(TableStep, frozen=True, tag="clip"):
    bounds: dict[str, tuple[float, float]]

    def __post_init__(self) -> None:
        _check_bounds(self.bounds)

    def describe(self) -> str:
        return f"Clipped: {', '.join(f'{name} from {a:g} to {b:g}' for name, (a, b) in self.bounds.items())}."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        check_names(self, self.bounds, numbers(panel))
        low, high = np.array([self.bounds.get(name, (-np.inf, np.inf)) for name in panel.names]).T
        return panel.with_values(np.clip(panel.values, low, high))


class DropNonWear(TableStep, frozen=True, tag="drop-non-wear"):
    column: str = "steps"

    def describe(self) -> str:
        return f"Days on which {self.column} is zero or missing are left out."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        check_names(self, [self.column], numbers(panel))
        return panel.rows(np.nan_to_num(panel.values[:, panel.names.index(self.column)]) != 0)


class RemoveBaseline(TableStep, frozen=True, tag="remove-baseline"):
    def describe(self) -> str:
        return "Each person's numbers are rescaled so that their mean is the cohort's."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        values, means = panel.values.copy(), panel.means()
        for j, column in enumerate(panel.columns):
            if column.discrete or np.isnan(values[:, j]).all():
                continue
            own, cohort = means[panel.record, j], np.nanmean(values[:, j])
            scaled = not column.signed and np.nanmin(own) > 0
            values[:, j] = values[:, j] / own * cohort if scaled else values[:, j] - own + cohort
        return panel.with_values(values)


class Noise(TableStep, frozen=True, tag="noise"):
    scale: Positive
    attacker: ClassVar = "imitates"

    def describe(self) -> str:
        return f"Laplace noise of {self.scale:g} standard deviations is added to each value, with no formal guarantee."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        values = panel.values + rng.laplace(0, self.scale, panel.values.shape) * spreads(panel.values)
        for j, column in enumerate(panel.columns):
            if column.discrete:  # some are exchanged for another row's
                own = values[:, j] = panel.values[:, j]
                rows = np.flatnonzero(~np.isnan(own) & (rng.random(len(own)) < self.scale / (1 + self.scale)))
                values[rows, j] = rng.permutation(own[rows])
        return panel.with_values(values)


class PrivateNoise(TableStep, frozen=True, tag="private-noise"):
    """Each person's first `days` days, with noise that is `epsilon`-private for all of their values together."""

    epsilon: Annotated[float, msgspec.Meta(ge=1e-3, le=1e6)]
    days: Count
    bounds: dict[str, tuple[float, float]] = {}  # noqa: RUF012 (msgspec copies defaults)
    attacker: ClassVar = "imitates"

    def __post_init__(self) -> None:
        _check_bounds(self.bounds)

    def describe(self) -> str:
        return (
            f"Differentially private Laplace noise (OpenDP) is added, with epsilon {self.epsilon:g} for each person "
            f"over all columns and up to {self.days} days; later days are left out. The guarantee covers "
            "the values, and not the dates, the attributes or which values are missing."
        )

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        with import_lock():
            from opendp import domains, measurements, metrics, mod

        check_names(self, self.bounds, [column.name for column in panel.columns if not column.levels])
        bounds = PUBLIC_BOUNDS | self.bounds
        if unbounded := [c.name for c in panel.columns if c.name not in bounds or c.levels]:
            raise InputError(
                f"private-noise needs bounds, not taken from the data, for {', '.join(unbounded)}. "
                "Give them as in bounds = { floors = [0, 100] }, and drop categories first."
            )
        # By person, and not by record: several pseudonyms must not give anyone several allowances.
        owner = panel.owner[panel.record]
        order = np.lexsort((panel.day, owner))
        nth_day = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
        panel = panel.rows(order[nth_day < self.days])
        low, high = np.array([bounds[name] for name in panel.names]).T
        present = ~np.isnan(panel.values)
        cells = np.round(GRID * (np.clip(panel.values, low, high) - low) / (high - low))
        mod.enable_features("contrib")
        space = domains.vector_domain(domains.atom_domain(T="i64")), metrics.l1_distance(T="i64")
        sensitivity = GRID * self.days * len(panel.columns)
        mechanism = measurements.make_laplace(*space, scale=sensitivity / self.epsilon * (1 + 1e-9))
        assert mechanism.map(sensitivity) <= self.epsilon
        cells[present] = mechanism(cells[present].astype(int).tolist())
        # Precision and sign were read off the data, so the bounds take their place.
        columns = tuple(
            replace(column, decimals=max(0, 3 - int(np.log10(b - a))), signed=a < 0, binary=False)
            for column, a, b in zip(panel.columns, low, high, strict=True)
        )
        noisy = np.clip(low + cells / GRID * (high - low), low, high)
        return replace(panel, values=tidied(noisy, columns), columns=columns, finer=())
