"""A flag, band or label that other columns decide: a goal met, a band of BMI, the label of a code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.rules.base import EXCEPTIONS, Rows, Rule, few_exceptions
from wearaudit.rules.grids import Domain

MOST_LEVELS = 40  # of a column that is looked up, or looked up in
FEWEST_OTHERS = 10  # rows that do not have the commonest result
PROBES = 48  # rows on which a candidate is tried before it is tried on all


@dataclass(frozen=True)
class Lookup(Rule):
    """`columns` are the result and its source. The result is `outputs[i]` from `edges[i - 1]` up to `edges[i]`."""

    edges: tuple[float, ...]
    outputs: tuple[float, ...]

    def describe(self, names: Sequence[str]) -> str:
        return f"{names[self.columns[0]]} follows from {names[self.columns[1]]}"

    def broken(self, rows: Rows) -> Bools:
        return np.abs(self.expected(rows.values) - rows.values[:, self.columns[0]]) > 1e-9

    def repair(self, rows: Rows, domains: Sequence[Domain]) -> None:
        result = self.columns[0]
        if not domains[result].fixed:
            wrong = self.broken(rows)
            rows.values[wrong, result] = domains[result].nearest(self.expected(rows.values)[wrong])

    def expected(self, values: Floats) -> Floats:
        source = self.source(values)
        return np.where(
            np.isnan(source), np.nan, np.array(self.outputs)[np.searchsorted(self.edges, source, "right")]
        )

    def source(self, values: Floats) -> Floats:
        return values[:, self.columns[1]]


@dataclass(frozen=True)
class FlagComparison(Lookup):
    """A flag that says whether its second column has reached its third, as steps do a personal goal."""

    def describe(self, names: Sequence[str]) -> str:
        flag, first, second = self.columns
        return f"{names[flag]} follows from comparing {names[first]} with {names[second]}"

    def source(self, values: Floats) -> Floats:
        return values[:, self.columns[1]] - values[:, self.columns[2]]


def find_lookups(rows: Rows) -> Iterator[Lookup]:
    """No result is the source of another. Of two columns that decide each other, a number is the source."""
    varying = [j for j, values in enumerate(rows.distinct) if len(values) > 1]
    preferred = sorted(varying, key=lambda j: (-len(rows.distinct[j]), bool(rows.columns[j].levels)))
    derived: set[int] = set()
    for place, result in enumerate(preferred):
        if len(rows.distinct[result]) > MOST_LEVELS:
            continue
        sources = [j for j in preferred[:place] if j not in derived]
        if rule := _lookup_of(rows, result, sources):
            derived.add(result)
            yield rule


def _lookup_of(rows: Rows, result: int, sources: list[int]) -> Lookup | None:
    known = np.flatnonzero(rows.present[:, result])
    ordered = known[np.argsort(rows.values[known, result], kind="stable")]
    # Rows from both ends, so that a rare flag is among them.
    spaced = ordered[np.linspace(0, len(ordered) - 1, PROBES).astype(int)]
    probes = rows.values[np.unique(np.concatenate([ordered[: PROBES // 4], spaced, ordered[-PROBES // 4 :]]))]
    for source in _promising(rows, probes, result, sources):
        both = rows.present[:, result] & rows.present[:, source]
        if both.sum() >= 0.9 * len(known) and rows.are_evidence(both):
            rule = _fitted(rows, result, source, both)
            if rule and _holds(rule, rows, both):
                return rule
    if len(rows.distinct[result]) == 2:
        numbers = [j for j in sources if j in rows.numbers and not rows.columns[j].binary]
        return _comparison_of(rows, probes, result, numbers)
    return None


def _promising(rows: Rows, probes: Floats, result: int, sources: list[int]) -> list[int]:
    """The sources along which the probes' result changes no more often than it would if they decided it."""
    order = np.argsort(probes[:, sources], axis=0, kind="stable")
    steps = np.diff(np.take_along_axis(probes[:, sources], order, axis=0), axis=0)
    changes = (np.diff(probes[order, result], axis=0) != 0) & ~np.isnan(steps)
    few = changes.sum(axis=0) <= len(rows.distinct[result]) + 1
    none_in_ties = (changes & (steps == 0)).sum(axis=0) <= 2
    listable = np.array([len(rows.distinct[j]) <= MOST_LEVELS for j in sources], bool)
    return [j for j, promising in zip(sources, none_in_ties & (few | listable), strict=True) if promising]


def _fitted(rows: Rows, result: int, source: int, both: Bools) -> Lookup | None:
    keys, levels = rows.distinct[source], rows.distinct[result]
    key = np.searchsorted(keys, rows.values[both, source])
    level = np.searchsorted(levels, rows.values[both, result])
    if len(keys) <= MOST_LEVELS and both.sum() >= 3 * len(keys):
        table = np.bincount(key * len(levels) + level, minlength=len(keys) * len(levels)).reshape(
            len(keys), -1
        )
        seen = table.any(axis=1)
        edges = (keys[seen][1:] + keys[seen][:-1]) / 2
        return Lookup(
            (result, source), tuple(edges.tolist()), tuple(levels[table[seen].argmax(axis=1)].tolist())
        )
    if rows.columns[source].levels or both.sum() < 5 * len(levels):
        return None
    bands = sorted(np.unique(level), key=lambda band: np.median(key[level == band]))
    cuts = []
    for lower, upper in pairwise(bands):
        below, above = (np.bincount(key[level == band], minlength=len(keys)) for band in (lower, upper))
        last = int(np.argmax(np.cumsum(below - above)[:-1]))
        cuts.append(_roundest(keys[last], keys[last + 1]))
    if not cuts or (np.diff(cuts) <= 0).any():
        return None
    return Lookup((result, source), tuple(cuts), tuple(levels[bands].tolist()))


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits above `low` and up to `high`, as people choose thresholds."""
    for power in range(15, -13, -1):
        for unit in (10.0**power, 5 * 10.0 ** (power - 1)):
            if low < (rounded := round(float(np.floor(high / unit + 1e-9) * unit), 13)) <= high:
                return rounded
    return high


def _comparison_of(rows: Rows, probes: Floats, flag: int, numbers: list[int]) -> FlagComparison | None:
    low, high = rows.distinct[flag].tolist()
    raised = (probes[:, flag] == high)[:, None, None]
    first, second = probes[:, numbers, None], probes[:, None, numbers]
    misses = np.where(raised, first < second, first > second).sum(axis=0)
    hits = np.minimum((raised & (first > second)).sum(axis=0), (~raised & (first < second)).sum(axis=0))
    for i, j in np.argwhere((misses <= 1) & (hits >= 3)):
        columns = (flag, numbers[i], numbers[j])
        both = np.asarray(rows.present[:, columns].all(axis=1))
        at_least, above = (FlagComparison(columns, (edge,), (low, high)) for edge in (0.0, 1e-12))
        rule = min(at_least, above, key=lambda rule: np.count_nonzero(rule.broken(rows)))
        if rows.are_evidence(both) and _holds(rule, rows, both):
            return rule
    return None


def _holds(rule: Lookup, rows: Rows, both: Bools) -> bool:
    """It has few exceptions, and far fewer than always guessing the commonest result would."""
    tested = int(both.sum())
    others = tested - np.unique(rows.values[both, rule.columns[0]], return_counts=True)[1].max()
    exceptions = np.count_nonzero(rule.broken(rows))
    return bool(
        others >= FEWEST_OTHERS
        and few_exceptions(exceptions, tested)
        and exceptions <= 20 * EXCEPTIONS * others
    )
