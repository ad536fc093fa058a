"""The fitness paper's Monte Carlo trials, and the curves of its three figures."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from wearaudit.attacks.votes import TIE
from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.samples import Split
from wearaudit.papers import fitness_cohorts as cohorts
from wearaudit.papers.fitness_results import (
    AbsenceCurves,
    Curve,
    LinkageCurves,
    OperatingPoint,
    ThresholdCurves,
)
from wearaudit.parallel import Progress, run_all

METHODS = {"knn": cohorts.knn, "forest": cohorts.forest, "svm": cohorts.svm, "kde": cohorts.kde}
PAPER_THRESHOLD = 10.0
PAPER_SIZE = 15
THRESHOLD_STEP = 0.5  # divides the paper's threshold, so that it is one of those tried


def draw_trials(people: int, trials: int, seed: int) -> Ints:
    """Each trial's random ranking of the people: trials x people.

    The target has rank 0. The cohort of N is ranks 0 to N - 1, or 1 to N if the target is absent. People
    take turns as the target, which leaves the paper's expectation as it is and lowers the sampling error.
    """
    rng = np.random.default_rng(seed)
    keys = rng.random((trials, people))
    keys[np.arange(trials), np.resize(rng.permutation(people), trials)] = -1
    return keys.argsort(axis=1).argsort(axis=1)


def linkage_curves(
    split: Split,
    ranks: Ints,
    *,
    seed: int,
    methods: Sequence[str] = tuple(METHODS),
    jobs: int = 1,
    progress: Progress | None = None,
) -> LinkageCurves:
    """Figure 2, from the trials in `ranks`."""
    people = split.release.people
    sizes = np.arange(1, people + 1)
    attacks = [METHODS[method](split.release) for method in methods]

    def hits(target: int, known: Floats, target_ranks: Ints) -> Floats:
        members = _members(target_ranks, sizes)
        rng = np.random.default_rng([seed, target])
        named = np.array([attack(known, members, rng)[:, target] for attack in attacks])
        counts: Floats = named.reshape(len(attacks), len(sizes), -1).sum(axis=2)
        return counts

    rates = _mean_over_trials("Figure 2", hits, split, ranks, jobs, progress)
    return LinkageCurves(
        sizes=tuple(sizes.tolist()),
        methods={method: _curve(rate) for method, rate in zip(methods, rates, strict=True)},
        naive=_curve(1 / sizes),
    )


def absence_curves(
    split: Split, ranks: Ints, *, jobs: int = 1, progress: Progress | None = None
) -> tuple[ThresholdCurves, AbsenceCurves]:
    """Figures 3 and 4. Each trial is run once with its target in the cohort and once without."""
    people = split.release.people
    sizes = np.arange(1, people)
    attack, score = cohorts.knn(split.release), cohorts.distance_score(split.release)
    scores = np.array([score(_known(split, target)) for target in range(people)])
    thresholds = _thresholds(scores)

    def successes(target: int, known: Floats, target_ranks: Ints) -> Floats:
        members = np.concatenate([_members(target_ranks, sizes), _members(target_ranks - 1, sizes)])
        named = attack(known, members, np.random.default_rng(0))
        present, absent = named.reshape(2, len(sizes), -1, people).sum(axis=2)
        accepted = scores[target, :, None] <= thresholds
        rightly_named = np.where(accepted[target], present[:, [target]], 0)
        rightly_rejected = absent @ ~accepted
        return np.array([rightly_named, rightly_rejected])

    # Both are sizes x thresholds.
    given_in, given_out = _mean_over_trials("Figures 3 and 4", successes, split, ranks, jobs, progress)
    balanced = (given_in + given_out) / 2
    # The paper's 15 is half of its larger data set; a smaller one keeps that proportion.
    size = min(PAPER_SIZE, (people + 1) // 2)
    inside, outside = given_in[size - 1], given_out[size - 1]
    paper = int(np.searchsorted(thresholds, PAPER_THRESHOLD))
    gap = np.abs(inside - outside)
    closest = gap <= gap.min() + TIE
    even = int(np.argmax(np.where(closest, balanced[size - 1], -1)))
    inclusion = np.linspace(0, 1, 11)

    def point(at: int) -> OperatingPoint:
        line = _curve(inclusion * inside[at] + (1 - inclusion) * outside[at])
        return OperatingPoint(
            float(thresholds[at]), given_in=line[-1], given_out=line[0], given_inclusion=line
        )

    return (
        ThresholdCurves(
            size=size,
            thresholds=_curve(thresholds),
            given_in=_curve(inside),
            given_out=_curve(outside),
            inclusion=_curve(inclusion),
            paper=point(paper),
            even=point(even),
        ),
        AbsenceCurves(
            sizes=tuple(sizes.tolist()),
            paper=_curve(balanced[:, paper]),
            even=_curve(balanced[:, even]),
            naive_rejection=(0.5,) * len(sizes),
            naive_guessing=_curve(1 / (sizes + 1)),
        ),
    )


def _thresholds(scores: Floats) -> Floats:
    """Steps of 0.5, up to twice the median score of a true match or twice the paper's threshold."""
    highest = 2 * max(PAPER_THRESHOLD, float(np.median(scores.diagonal())))
    return np.arange(0, highest + THRESHOLD_STEP, THRESHOLD_STEP)


def _members(ranks: Ints, sizes: Ints) -> Bools:
    """The cohort of each size and trial, one to a row, sizes first."""
    return ((ranks >= 0) & (ranks < sizes[:, None, None])).reshape(-1, ranks.shape[1])


def _known(split: Split, target: int) -> Floats:
    return split.known.values[split.known.bounds[target] : split.known.bounds[target + 1]]


def _mean_over_trials(
    label: str,
    count: Callable[[int, Floats, Ints], Floats],
    split: Split,
    ranks: Ints,
    jobs: int,
    progress: Progress | None,
) -> Floats:
    """Add up `count(target, known days, that target's trials)` in a fixed order, whatever the `jobs`."""
    target_of = ranks.argmin(axis=1)
    targets = np.unique(target_of).tolist()
    tasks = [partial(count, target, _known(split, target), ranks[target_of == target]) for target in targets]
    counts = run_all(label, tasks, jobs, progress)
    mean: Floats = np.sum(counts, axis=0) / len(ranks)
    return mean


def _curve(values: Floats) -> Curve:
    return tuple(values.round(6).tolist())
