"""Drawing the marks of a table's rows, such as "has a heart rate" or "took no steps"."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.calibration import calibrated
from wearaudit.protections.synthesis.course import Course
from wearaudit.protections.synthesis.design import Conditions, PanelDesign, Term
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.patterns import Patterns
from wearaudit.protections.synthesis.targets import find_targets, mean_errors
from wearaudit.rules.implications import exclusive_pairs

PACE = 0.5  # a mark's runs break up under full steps
NEARLY_EVERYONE = 0.9  # if so many of those who could show a mark do, then all of the release's will
LEEWAY = 0.25  # of the rarer outcome's rows: more turned a small error in a common mark into a large one here
MARK = Term("a mark")


@dataclass(frozen=True)
class Cause:
    """Where the earlier `fact` has this `truth`, a mark always has this `outcome`."""

    fact: int
    truth: bool
    outcome: bool


def draw_marks(
    patterns: Patterns,
    study: Conditions,
    release: Conditions,
    dial: Dial,
    noise: float,
    rng: np.random.Generator,
) -> Bools:
    """Marks for the release's rows, with the study's shares, runs and ties to people, time and each other.

    They are drawn in generations. Each is left to chance only in the rows where no earlier one settles it.
    """
    marks, known = patterns.marks, len(study.facts)
    old = np.vstack([study.facts, marks])
    new = np.vstack([release.facts, np.zeros((len(marks), len(release.series.record)), bool)])
    causes = _causes(old, np.vstack([np.ones_like(study.facts), patterns.testable]), known)
    generation = np.zeros(len(old), int)
    for mark, its_causes in causes.items():
        generation[mark] = 1 + max((generation[cause.fact] for cause in its_causes), default=0)
    for number in range(1, generation.max(initial=0) + 1):
        members = np.flatnonzero(generation == number).tolist()
        old_free, new_free = (
            np.array([_free(causes[mark], facts) for mark in members]) for facts in (old, new)
        )
        for mark in members:
            new[mark] = _forced(causes[mark], new, outcome=True) & ~_forced(causes[mark], new, outcome=False)
        before = _Generation(study, old[members], old_free)
        new[members] = _drawn(before, _Generation(release, new[members], new_free), dial, noise, rng)
        if number < generation.max():
            study, release = study.knowing(old[members]), release.knowing(new[members])
    return new[known:]


@dataclass(frozen=True)
class _Generation:
    """Some marks in a context, and the rows in which each is `free`."""

    context: Conditions
    marks: Bools
    free: Bools


def _drawn(
    study: _Generation, release: _Generation, dial: Dial, noise: float, rng: np.random.Generator
) -> Bools:
    count = len(study.marks)
    shares = ((study.marks & study.free).sum(axis=1) + 0.5) / (study.free.sum(axis=1) + 1)
    spreads = np.sqrt(shares * (1 - shares))

    def variables(marks: Bools, free: Bools) -> Floats:
        return np.where(free, (marks - shares[:, None]) / spreads[:, None], 0).astype(np.float32)

    observed = PanelDesign(study.context, study.free)
    split = observed.split(variables(study.marks, study.free))
    targets = find_targets(observed, split, (MARK,) * count, dial, noise, rng)
    overall = ndtr(
        ndtri(study.marks.mean(axis=1)) + noise * mean_errors(observed, split) * rng.normal(size=count)
    )
    # The share of all rows is kept, unless that would much change the share of the free rows.
    chances = release.free.sum(axis=1)
    leeway = (LEEWAY + noise / 10) * chances * np.minimum(shares, 1 - shares)
    lacking = overall * release.marks.shape[1] - release.marks.sum(axis=1)
    quotas = np.rint(lacking.clip(shares * chances - leeway, shares * chances + leeway)).astype(int).clip(0)
    course = Course(study.marks, study.context.series, release.context.series, dial)
    free_rows = [np.flatnonzero(free) for free in release.free]

    showing = (study.context.series.sums(study.marks & study.free) > 0).sum(axis=1)
    universal = showing >= NEARLY_EVERYONE * (observed.days > 0).sum(axis=1)
    series = release.context.series

    def realise(latent: Floats) -> tuple[Floats, Floats]:
        drawn = release.marks.copy()
        latent = np.where(release.free, latent + course.offsets(), -np.inf)
        if series.repeated:
            highest = series.spread_out(np.maximum.reduceat(latent, series.starts, axis=1))
            latent[(latent == highest) & universal[:, None]] = np.inf
        for mark, scores, rows, quota in zip(drawn, latent, free_rows, quotas, strict=True):
            mark[rows[np.argsort(-scores[rows])[:quota]]] = True
        course.compare(drawn)
        return drawn.astype(np.float32), variables(drawn, release.free)

    slopes = np.exp(-np.square(ndtri(shares)) / 2) / np.sqrt(2 * np.pi) / spreads
    design = PanelDesign(release.context, release.free, observed.fewest_days)
    return calibrated(design, targets, realise, slopes, np.zeros(count, bool), rng, PACE) > 0


def _causes(facts: Bools, testable: Bools, known: int) -> dict[int, list[Cause]]:
    """Of each fact after the `known` ones. A zero may be certain only on the days that have its column."""
    causes: dict[int, list[Cause]] = {mark: [] for mark in range(known, len(facts))}
    if not causes:
        return causes
    pairs = set()
    for absent in [~facts] if testable.all() else [~facts, ~facts & testable]:
        for first, second in exclusive_pairs(np.stack([facts, absent], axis=1).reshape(2 * len(facts), -1)):
            # In the release, that an earlier zero is absent may also mean that its column is.
            if first % 2 == 0 or (absent[first // 2] == ~facts[first // 2]).all():
                pairs.add((first, second))
    for first, second in sorted(pairs):
        if second // 2 >= known:
            causes[second // 2].append(Cause(first // 2, first % 2 == 0, second % 2 == 1))
    return causes


def _forced(causes: list[Cause], facts: Bools, *, outcome: bool) -> Bools:
    forced = np.zeros(facts.shape[1], bool)
    for cause in causes:
        if cause.outcome == outcome:
            forced |= facts[cause.fact] == cause.truth
    return forced


def _free(causes: list[Cause], facts: Bools) -> Bools:
    return ~_forced(causes, facts, outcome=True) & ~_forced(causes, facts, outcome=False)
