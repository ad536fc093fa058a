"""Attributes in bands that an analyst can use, such as 30-39."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.panel import Column, Panel
from wearaudit.protections.base import GroupSize, TableStep

OTHER = "other"
MOST_BANDS = 8  # about what a paper's table of participants shows
# Up to this share of people lose their attributes, rather than everyone having wider bands. One person with a gap
# among 70 then costs 12 people their attributes at the default limit, and not the whole column.
MOST_BLANKED = 0.2
_ROUND_WIDTHS = (1, 2, 5)


@dataclass(frozen=True)
class _Banded:
    """An attribute's values, NaN where missing, and how many `kinds` of them there are."""

    values: Floats
    column: Column

    @property
    def kinds(self) -> int:
        return len(np.unique(self.values[~np.isnan(self.values)]))


class Generalise(TableStep, frozen=True, tag="generalise"):
    """Band attributes until `k` people share each value or, if `together`, each combination. `exact` ones stay."""

    k: GroupSize
    together: bool = True
    exact: tuple[str, ...] = ()

    def describe(self) -> str:
        each = "combination" if self.together else "value"
        others = f" other than {', '.join(self.exact)}" if self.exact else ""
        aim = f"so that at least {self.k} people share each {each}"
        return f"Attributes{others} are put in bands, or left empty, {aim}."

    def apply(self, panel: Panel, rng: np.random.Generator) -> Panel:
        given = {
            c.name: _Banded(values, c) for values, c in zip(panel.traits.T, panel.attributes, strict=True)
        }
        ladders = {name: _ever_coarser(one, self.k) for name, one in given.items() if name not in self.exact}
        banded = {name: first for name, ladder in ladders.items() if (first := next(ladder, None))}
        while self.together and banded:
            values = np.column_stack([one.values for one in banded.values()])
            blanked = _to_blank(values, self.k)
            if np.sum(blanked & ~np.isnan(values).all(axis=1)) <= MOST_BLANKED * panel.records:
                banded = {
                    n: replace(one, values=np.where(blanked, np.nan, one.values)) for n, one in banded.items()
                }
                break
            finest = max(banded, key=lambda name: banded[name].kinds)
            if coarser := next(ladders[finest], None):
                banded[finest] = coarser
            else:
                del banded[finest]
        kept = [banded.get(name, one) for name, one in given.items() if name in banded or name in self.exact]
        traits = np.array([one.values for one in kept]).reshape(len(kept), panel.records).T
        return replace(panel, traits=traits, attributes=tuple(one.column for one in kept))


def _to_blank(values: Floats, k: int) -> Bools:
    """The people whose combination is rare and, if they are few, enough others for them to hide among."""
    _, group, sizes = np.unique(
        np.nan_to_num(values, nan=np.inf), axis=0, return_inverse=True, return_counts=True
    )
    blanked = (sizes[group] < k) | np.isnan(values).all(axis=1)
    while 0 < (hidden := int(blanked.sum())) < min(k, len(values)):
        left = np.bincount(group[~blanked], minlength=len(sizes))
        if (spare := left.max() - k) > 0:
            taken = np.flatnonzero(~blanked & (group == left.argmax()))[: min(spare, k - hidden)]
        else:
            taken = np.flatnonzero(~blanked & (group == left.argmax()))
        blanked[taken] = True
    return blanked


def _ever_coarser(given: _Banded, k: int) -> Iterator[_Banded]:
    """The attribute in ever fewer bands of at least k people, for as long as there are two."""
    present = given.values[~np.isnan(given.values)]
    _, counts = np.unique(present, return_counts=True)
    if len(present) and counts.min() >= k:
        yield given
    kinds = len(counts) + 1
    for banded in _pooled(given, k) if given.column.discrete else _ranges(given, k):
        if banded.kinds < 2:
            return
        if banded.kinds < kinds:
            kinds = banded.kinds
            yield banded


def _pooled(given: _Banded, k: int) -> Iterator[_Banded]:
    """The rarest categories as one, or as missing while they are under k people together."""
    present = ~np.isnan(given.values)
    codes, counts = np.unique(given.values[present].astype(int), return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")]
    levels = given.column.levels
    for named in range(int(np.sum(counts >= k)), 0, -1) if levels else ():
        kept = [code for code in sorted(commonest[:named]) if levels[code] != OTHER]
        pooled = present & ~np.isin(given.values, kept)
        values = np.where(present & ~pooled, np.searchsorted(kept, given.values), np.nan)
        labels = tuple(levels[code] for code in kept)
        if pooled.sum() >= k:
            values[pooled], labels = len(labels), (*labels, OTHER)
        yield _Banded(values, replace(given.column, levels=labels))


def _ranges(given: _Banded, k: int) -> Iterator[_Banded]:
    """Bands of ever greater round widths, and then the widest of these merged one by one."""
    present = np.sort(given.values[~np.isnan(given.values)])
    if len(present) < 2 * k or present[0] == present[-1]:
        return
    whole = bool(np.all(present == present.round()))
    # The few at either end share an open band, so they say nothing of how wide the others should be.
    low, high = present[k - 1], present[-k]
    narrowest = max(((high - low) or np.ptp(present)) / MOST_BANDS, 1 if whole else 0)
    edges: list[float] = []
    for width in _round_widths(float(narrowest)):
        multiples = np.arange(np.floor(low / width), np.floor(high / width) + 1) * width
        found = _filled_edges(present, [float(f"{multiple:.12g}") for multiple in multiples], k)
        edges = found or edges
        if len(found) < 2:
            break
        if np.allclose(np.diff(edges), width):
            yield _in_bands(given, edges, whole)
    while edges:
        yield _in_bands(given, edges, whole)
        edges = _without_smallest_band(present, edges)


def _round_widths(narrowest: float) -> Iterator[float]:
    for power in count(int(np.floor(np.log10(narrowest)))):
        yield from (width for factor in _ROUND_WIDTHS if (width := factor * 10.0**power) >= narrowest)


def _filled_edges(values: Floats, candidates: list[float], k: int) -> list[float]:
    """Those of the candidates that leave k of the sorted values in every band."""
    edges, below = [], 0
    for edge, place in zip(candidates, np.searchsorted(values, candidates), strict=True):
        if place - below >= k and len(values) - place >= k:
            edges.append(float(edge))
            below = place
    return edges


def _without_smallest_band(values: Floats, edges: list[float]) -> list[float]:
    sizes: Ints = np.diff([0, *np.searchsorted(values, edges), len(values)])
    merged = int(np.argmin(sizes[:-1] + sizes[1:]))
    return edges[:merged] + edges[merged + 1 :]


def _in_bands(given: _Banded, edges: list[float], whole: bool) -> _Banded:
    """The outer bands are open, so that they do not tell the extremes."""
    between = [_label(low, high, whole) for low, high in pairwise(edges)]
    labels = (f"<{edges[0]:.15g}", *between, f"{edges[-1]:.15g}+")
    codes = np.where(np.isnan(given.values), np.nan, np.searchsorted(edges, given.values, side="right"))
    return _Banded(codes, Column(given.column.name, labels))


def _label(low: float, high: float, whole: bool) -> str:
    if not whole or low < 0:
        return f"{low:.15g} to <{high:.15g}"
    return f"{low:.15g}" if high - low == 1 else f"{low:.15g}-{high - 1:.15g}"
