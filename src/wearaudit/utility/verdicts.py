"""Whether each estimate holds in a release, and whether an analysis as a whole is sound.

One estimate holds if it lies inside the original's 95% interval and leads to the same conclusion. Even another
sample of the same people fails that now and then, so an analysis is unsound only if it is further off than that.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from scipy.special import ndtri, stdtrit

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.release import FEWEST_HOLDERS
from wearaudit.data.utility import Agreement, Analysis, FailedFinding, Interval
from wearaudit.utility.estimates import Estimates

AGREEMENTS: tuple[Agreement, ...] = get_args(Agreement)
Z95 = 1.96
CLEAR = 3.0  # standard errors from zero
KEPT_WITHIN = 0.5  # of a clear finding's size
GONE_UNDER = 0.25  # of its size: a resample does this to 1% of the least clear findings
MOST_UNDEFINED = 0.1  # the share of resamples without an estimate, beyond which it rests on too few people
NEVER_ALL_LEFT_OUT = 15  # people; a resample keeps under two of so many once in 100,000 times
# How often one of an analysis's estimates may pass for being beyond chance in a resample. With some twenty
# analyses, a faithful release then has none unsound about 98 times in 100.
FALSE_ALARMS = 0.0005
# The mean squared distance of an analysis may be this much over the worst resample's, and always up to that of a
# second study of as many other people, which is 2.
BEYOND_RESAMPLES, SECOND_STUDY = 1.5, 2.0
MANY = 20  # estimates; most of fewer can fail together by chance, since they are correlated
FURTHEST = 6.0  # standard errors; a cap, so that the mean is about the many estimates and not the worst one
CLEAR_WEIGHT = 10  # in the loss, since a study's many absent effects are kept even by noise


@dataclass(frozen=True)
class Side:
    """The estimates of the original or a release, with their standard errors and the people behind them.

    `plain_error` is what an ordinary mixed model gives, which takes a person's days as independent, or `error` if
    that is smaller. It says what an analyst will call significant.
    """

    value: Floats
    error: Floats
    plain_error: Floats
    people: Ints

    def at_least(self, least_error: Floats) -> "Side":
        error, plain_error = np.fmax(self.error, least_error), np.fmax(self.plain_error, least_error)
        return Side(self.value, error, np.minimum(plain_error, error), self.people)

    def interval(self, place: int, scale: float = 1.0, offset: float = 0.0) -> Interval | None:
        """None unless enough people are behind it to be shown."""
        value, reach = self.value[place], Z95 * self.error[place]
        if self.people[place] < FEWEST_HOLDERS or not np.isfinite(value + reach):
            return None
        return Interval(*(rounded(x * scale + offset) for x in (value, value - reach, value + reach)))


def rounded(figure: float) -> float:
    """To five digits, and without the dust that arithmetic leaves on a zero."""
    return float(f"{round(figure, 12):.5g}") + 0.0


def agreements(old: Side, new: Side, effect: Bools, allowed: Floats) -> Ints:
    """A place in `AGREEMENTS` for each estimate, which may be `allowed` standard errors off."""
    outside = np.abs(new.value - old.value) > allowed * old.error
    shown_before, shown_after = (effect & (np.abs(s.value) > allowed * s.plain_error) for s in (old, new))
    clear_before, clear_after = (effect & (np.abs(s.value) > CLEAR * s.error) for s in (old, new))
    size = new.value / np.where(old.value == 0, np.nan, old.value)
    cases: dict[Agreement, Bools] = {
        "missing": np.isnan(new.value),
        "reversed": shown_before & shown_after & (size < 0),
        "lost": shown_before & ~shown_after & (size < KEPT_WITHIN),
        "false": (np.abs(old.value) <= Z95 * old.plain_error) & shown_after & (outside | clear_after),
        "differs": outside | (clear_before & (~shown_after | (np.abs(size - 1) > KEPT_WITHIN))),
    }
    return np.select(list(cases.values()), [AGREEMENTS.index(name) for name in cases], 0)


def losses(old: Side, new: Side, effect: Bools) -> Floats:
    """The squared difference, as a share of three standard errors or of the effect itself if that is larger."""
    whole = np.maximum(CLEAR * old.error, np.where(effect, np.abs(old.value), 0))
    return np.fmin(((new.value - old.value) / whole) ** 2, 1)


class Reference:
    """The original's estimates for one analysis, less those that too few people are behind.

    `weights` are those of columns that count for more than 1. `widen` multiplies the standard errors.
    """

    def __init__(
        self, name: str, estimates: Iterable[Estimates], weights: Mapping[str, float], widen: float = 1.0
    ) -> None:
        self.name = name
        estimates = list(estimates)
        values, plain_error, people = _stacked(estimates)
        undefined = np.isnan(values[1:]).mean(axis=0)
        usable = np.isfinite(values[0]) & (people >= FEWEST_HOLDERS) & (undefined <= MOST_UNDEFINED)
        self.places = np.flatnonzero(usable)
        described = [(claim, group) for group in estimates for claim in group.claims]
        assert len(described) == len(usable), (
            f"{name} has {len(described)} claims for {len(usable)} estimates"
        )
        self.claims = [described[place][0] for place in self.places]
        groups = [described[place][1] for place in self.places]
        self.measures = [group.measure for group in groups]
        self.effect = np.array([group.kind == "effect" for group in groups], bool)
        self.fault = np.array([group.kind == "fault" for group in groups], bool)
        self.least_error = np.array([group.least_error for group in groups])
        self.always_defined = (undefined[usable] == 0) & (people[usable] >= NEVER_ALL_LEFT_OUT)

        values = values[:, usable]
        moves = widen * np.nan_to_num(values[1:] - values[0])
        side = Side(values[0], widen * _errors(values), widen * plain_error[usable], people[usable])
        self.side = side.at_least(self.least_error)
        # An estimate that hangs on a few people has longer tails than its standard error tells.
        usual_furthest = -ndtri(0.5 / len(values))
        tail_error = np.maximum(self.side.error, np.abs(moves).max(axis=0, initial=0) / usual_furthest)
        counts, by_count = np.unique(self.side.people, return_inverse=True)
        self.chance_limit = (
            -stdtrit(counts, FALSE_ALARMS / 2 / max(len(self.claims), 1))[by_count] * tail_error
        )
        self.resampled_squares = (np.minimum(np.abs(moves) / self.side.error, FURTHEST) ** 2).astype(
            np.float32
        )
        self.clear = self.effect & (np.abs(self.side.value) > CLEAR * self.side.error)
        # The parts of one finding, such as the hours of a day, share its 5%.
        parts = Counter(claim.subject for claim in self.claims)
        self.allowed = -ndtri(0.025 / np.array([parts[claim.subject] for claim in self.claims], float))
        by_column = [
            np.mean([weights.get(name, 1.0) for name in c.columns] or 1) if weights else 1
            for c in self.claims
        ]
        self.weights = np.array(by_column, float) * np.where(self.clear, CLEAR_WEIGHT, 1)

    def without(self, columns: Collection[str]) -> Bools:
        """The estimates that need none of these columns."""
        columns = frozenset(columns)
        return np.array([columns.isdisjoint(claim.columns) for claim in self.claims], bool)

    def only(self, columns: Collection[str]) -> Bools:
        """The estimates that need these columns and no others."""
        columns = frozenset(columns)
        return np.array([bool(c.columns) and columns.issuperset(c.columns) for c in self.claims], bool)

    def compare(self, estimates: Iterable[Estimates], absent: Collection[str]) -> "Comparison":
        """With a release's estimates. It lacks the columns in `absent`."""
        values, plain_error, people = _stacked(list(estimates))
        values = values[:, self.places]
        available = self.without(absent)
        value = np.where(available, values[0], np.nan)
        value = np.where(self.fault & available, np.fmax(value, self.side.value), value)
        side = Side(value, _errors(values), plain_error[self.places], people[self.places])
        return Comparison(self, side.at_least(self.least_error), available)


@dataclass(frozen=True)
class Comparison:
    """A release's estimates against the original's. Those that are not `available` need a column that it lacks."""

    reference: Reference
    release: Side
    available: Bools

    @cached_property
    def distance(self) -> Floats:
        """In the original's standard errors."""
        return np.abs(self.release.value - self.reference.side.value) / self.reference.side.error

    @cached_property
    def size(self) -> Floats:
        """Of each clear finding, as a share of the original's; NaN for other estimates."""
        return self.release.value / np.where(self.reference.clear, self.reference.side.value, np.nan)

    @property
    def kept(self) -> int:
        return int(np.sum(np.abs(self.size - 1) <= KEPT_WITHIN))

    @cached_property
    def beyond_chance(self) -> Bools:
        """Further off than any of so many estimates would be in a resample."""
        reference = self.reference
        far = np.abs(self.release.value - reference.side.value) > reference.chance_limit
        return self.available & (far | (np.isnan(self.release.value) & reference.always_defined))

    @cached_property
    def agreement(self) -> Ints:
        found = agreements(self.reference.side, self.release, self.reference.effect, self.reference.allowed)
        return np.where((found == 0) & self.beyond_chance, AGREEMENTS.index("differs"), found)

    @property
    def failed(self) -> Bools:
        return self.available & (self.agreement > 0)

    @cached_property
    def losses(self) -> Floats:
        return losses(self.reference.side, self.release, self.reference.effect)

    def analysis(self, name: str | None = None, among: Bools | None = None) -> Analysis:
        """The verdict on all the estimates, or on those `among` them. Absent columns count only as loss."""
        name = name or self.reference.name
        among = np.ones(len(self.available), bool) if among is None else among
        loss = float(np.average(self.losses[among], weights=self.reference.weights[among]))
        judged = among & self.available
        checked, failed = int(judged.sum()), int((self.failed & judged).sum())
        if not checked:
            return Analysis(name, loss, False, "the release lacks its columns")
        fault = self._fault(judged) if failed else None
        detail = f"{checked - failed:,} of {checked:,} estimates hold"
        if fault:
            detail += f"; {fault}"
        elif failed:
            detail += ", and the rest are no further off than chance allows"
        return Analysis(name, loss, fault is None, detail, checked, failed)

    def findings(self) -> list[FailedFinding]:
        """Those that do not hold, each by its worst part, and the worst first."""
        reference, found = self.reference, {}
        failed = np.flatnonzero(self.failed)
        for place in failed[np.argsort(-self.distance[failed], kind="stable")]:
            claim = reference.claims[place]
            if claim.subject not in found:
                release = self.release.interval(place, claim.scale, claim.offset)
                found[claim.subject] = FailedFinding(
                    reference.name,
                    claim.subject,
                    claim.columns,
                    AGREEMENTS[self.agreement[place]],
                    reference.measures[place],
                    claim.part,
                    reference.side.interval(place, claim.scale, claim.offset),
                    release,
                    round(float(self.distance[place]), 1) if release else None,
                )
        return list(found.values())

    def _fault(self, judged: Bools) -> str | None:
        """Why the estimates are further off than another sample of people would be, if they are."""
        reference = self.reference
        if (far := np.flatnonzero(self.beyond_chance & judged)).size:
            worst = far[np.argmax(np.nan_to_num(self.distance[far]))]
            if np.isnan(self.distance[worst]):
                return f"the release gives no estimate of {reference.claims[worst].subject}"
            return f"furthest off, by {self.distance[worst]:.1f} standard errors: {reference.claims[worst].subject}"
        clear = judged & reference.clear
        if 2 * (gone := np.sum(self.size[clear] < GONE_UNDER)) > clear.sum():
            return f"{gone:,} of {clear.sum():,} clear findings are gone"
        if judged.sum() >= MANY and 2 * np.sum(self.failed & judged) > judged.sum():
            return "most do not"
        defined = judged & ~np.isnan(self.distance)
        if not defined.any():
            return "nothing can be estimated from the release"
        square = np.mean(np.minimum(self.distance[defined], FURTHEST) ** 2)
        limit = max(
            BEYOND_RESAMPLES * reference.resampled_squares[:, defined].mean(axis=1).max(), SECOND_STUDY
        )
        if square > limit:
            return f"they are typically {square**0.5:.1f} standard errors off, where chance allows {limit**0.5:.1f}"
        return None


def _stacked(estimates: list[Estimates]) -> tuple[Floats, Floats, Ints]:
    """All the values, as resamples x estimates; their plain errors, infinite where unknown; and their people."""
    if not estimates:
        return np.empty((2, 0)), np.empty(0), np.empty(0, int)
    found = [group.found for group in estimates]
    return (
        np.hstack([one.values.reshape(len(one.values), one.people.size) for one in found]),
        np.concatenate(
            [
                np.full(one.people.size, np.inf) if one.plain_error is None else one.plain_error.ravel()
                for one in found
            ]
        ),
        np.concatenate([one.people.ravel() for one in found]),
    )


def _errors(values: Floats) -> Floats:
    """The root mean square of the resamples' distance from the estimate."""
    moves = values[1:] - values[0]
    defined = np.isfinite(moves)
    return np.sqrt((np.where(defined, moves, 0) ** 2).sum(axis=0) / np.maximum(defined.sum(axis=0) - 1, 1))
