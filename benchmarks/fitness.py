"""The fitness paper's Figure 2: wearaudit beside a scikit-learn loop that refits for every trial.

    python benchmarks/fitness.py [PATH...] [--loop-trials N]
    python benchmarks/fitness.py PATH --variants --people 29

Both sides get the same trials, scaling and tie rule, and one thread. The exit status is 1 if the curves
differ or wearaudit is under 10 times as fast. `--variants` instead tries other readings of the paper.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, MinMaxScaler, Normalizer, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from wearaudit.formats import read
from wearaudit.papers.fitness import read_paper_days
from wearaudit.papers.fitness_days import COLUMNS, usable_days
from wearaudit.papers.fitness_trials import METHODS, draw_trials, linkage_curves
from wearaudit.samples import splits

REQUIRED_SPEEDUP = 10
# In standard errors. Some 40 points are compared, so 2 would raise false alarms.
LARGEST_GAP = 4


def shares(merit):
    best = merit >= merit.max(axis=-1, keepdims=True) - 1e-9
    return best / best.sum(axis=-1, keepdims=True)


def day_votes(method, train, labels, test, seed, bandwidth=0.5):
    """Fit with scikit-learn, and return the votes: test days x the people in `labels`."""
    people = np.unique(labels)
    if len(people) == 1:
        return np.ones((len(test), 1))
    if method == "knn":
        merit = KNeighborsClassifier(1).fit(train, labels).predict_proba(test)
    elif method == "forest":
        merit = RandomForestClassifier(10, random_state=seed).fit(train, labels).predict_proba(test)
    elif method == "svm":
        # With three people or more, this is the number of duels won, give or take under a third.
        merit = SVC(C=1000, gamma=0.5).fit(train, labels).decision_function(test)
        merit = merit.round() if len(people) > 2 else np.column_stack([-merit, merit])
    else:
        densities = [KernelDensity(bandwidth=bandwidth).fit(train[labels == person]) for person in people]
        merit = np.column_stack([density.score_samples(test) for density in densities])
    return shares(merit)


def scaled(split, scaler):
    scaler.fit(split.release.values)
    return scaler.transform(split.release.values), scaler.transform(split.known.values)


def loop(split, ranks, method, sizes, *, rescale=False):
    """The paper's loop: the hit rate for each N. `rescale` standardises again within each cohort."""
    released, known = scaled(split, StandardScaler())
    hits = np.zeros((len(sizes), len(ranks)))
    for i, size in enumerate(sizes):
        for trial, rank in enumerate(ranks):
            target, rows = rank.argmin(), rank[split.release.person] < size
            train, test = released[rows], known[split.known.person == target]
            if rescale:
                train, test = train / train.std(axis=0), test / train.std(axis=0)
            votes = day_votes(method, train, split.release.person[rows], test, i * len(ranks) + trial)
            hits[i, trial] = shares(votes.sum(axis=0))[np.sum(rank[:target] < size)]
    return hits.mean(axis=1)


def gap(ours, theirs, trials):
    """The largest difference in standard errors, of any one N and of the mean over all N."""
    rate = (ours + theirs) / 2
    variance = 2 * np.maximum(rate * (1 - rate), 1 / trials) / trials
    difference = ours - theirs
    return max(np.abs(difference / np.sqrt(variance)).max(), abs(difference.sum()) / np.sqrt(variance.sum()))


def timed(function, *args, **options):
    start = time.perf_counter()
    return function(*args, **options), time.perf_counter() - start


def compare(paths, trials, loop_trials):
    if loop_trials < trials:
        print(f"The loop runs {loop_trials} of {trials} trials for each N, and its times are scaled up.")
    print("Reading the files, imports and Numba's one-off compilation are timed on neither side.\n")
    print("| Data | People | Method | wearaudit, s | Loop, s | Speed-up | Largest difference | In s.e. |")
    print("|---" * 8 + "|")
    our_total = loop_total = worst = 0
    for path in paths:
        split = splits.halves(read_paper_days(path).samples)
        people = split.release.people
        ranks = draw_trials(people, trials, seed=0)
        few = ranks[:loop_trials]
        linkage_curves(split, ranks[:1], seed=0)
        for method in METHODS:
            curves, our_time = timed(linkage_curves, split, ranks, seed=0, methods=[method])
            theirs, loop_time = timed(loop, split, few, method, curves.sizes)
            loop_time *= trials / len(few)
            if len(few) < trials:
                curves = linkage_curves(split, few, seed=0, methods=[method])
            ours = np.array(curves.methods[method])
            errors = gap(ours, theirs, len(few))
            print(
                f"| {path.name} | {people} | {method} | {our_time:.2f} | {loop_time:.0f} "
                f"| {loop_time / our_time:.0f} | {np.abs(ours - theirs).max():.3f} | {errors:.1f} |",
                flush=True,
            )
            our_total, loop_total, worst = our_total + our_time, loop_total + loop_time, max(worst, errors)
    speedup, agree = loop_total / our_total, worst <= LARGEST_GAP
    print(f"\nIn all {our_total:.1f} s against {loop_total:.0f} s: {speedup:.0f} times as fast.")
    print("The curves agree within sampling error." if agree else "THE CURVES DIFFER.")
    return 0 if agree and speedup >= REQUIRED_SPEEDUP else 1


def whole_cohort(split, scaler, *, seed=0, bandwidth=0.5, ties_win=False):
    """Each method's hit rate with everyone enrolled, and the threshold at which Figure 3's curves meet."""
    train, test = scaled(split, scaler)
    rates = []
    for method in METHODS:
        votes = day_votes(method, train, split.release.person, test, seed, bandwidth)
        credit = shares(np.add.reduceat(votes, split.known.bounds[:-1])).diagonal()
        rates.append(np.mean(credit > 0 if ties_win else credit))
    return [*rates, even_threshold(split, train, test)]


def even_threshold(split, train, test):
    people = split.release.people
    size = min(15, (people + 1) // 2)
    distance = np.minimum.reduceat(cdist(test, train), split.release.bounds[:-1], axis=1)
    found, wrong = [], []
    for rank in draw_trials(people, 1000, seed=0):
        own = distance[split.known.person == rank.argmin()]
        for scores, members in [(found, rank < size), (wrong, (rank > 0) & (rank <= size))]:
            named = np.bincount(np.where(members, own, np.inf).argmin(axis=1)).argmax()
            missed = scores is found and rank[named] != 0
            scores.append(np.inf if missed else 100 * own[:, named].mean())
    thresholds = np.sort(wrong)[:, None]
    return thresholds[np.abs((found <= thresholds).mean(1) - (wrong > thresholds).mean(1)).argmin(), 0]


def variants(path, people):
    """Change one choice at a time from: most days, the fullest records, first halves, standardised."""
    tables = [table for table in read([path], columns=COLUMNS).tables if set(COLUMNS) <= set(table.measures)]
    sources = {table.resolution: usable_days(table) for table in tables}
    everyone = max(sources.values(), key=len)

    def fullest(days):
        return days.of_people(np.sort(np.argsort(-days.counts, kind="stable")[:people]))

    def show(label, split_of_seed, scaler=StandardScaler, **options):
        runs = [whole_cohort(split_of_seed(seed), scaler(), seed=seed, **options) for seed in range(10)]
        *rates, threshold = np.mean(runs, axis=0)
        print(f"| {label} | {' | '.join(f'{rate:.2f}' for rate in rates)} | {threshold:.1f} |", flush=True)

    def halves(days):
        return lambda seed: splits.halves(days)

    def by_mean():
        return FunctionTransformer(lambda values: values / base.release.values.mean(axis=0))

    days = fullest(everyone)
    base = splits.halves(days)
    print(f"{path.name}, {days.people} people, mean of 10 seeds\n")
    print(f"| Reading | {' | '.join(METHODS)} | Curves meet at |\n" + "|---" * 6 + "|")
    for resolution, source in sources.items():
        show(f"Rows by {resolution}", halves(fullest(source)))
    show(
        "First by id, of those with 20 days",
        halves(everyone.of_people(np.flatnonzero(everyone.counts >= 20)[:people])),
    )
    show("Cut to the shortest record", halves(days.take(days.position < days.counts.min())))
    for label, scaler in [
        ("Divided by the mean", by_mean),
        ("Divided by the maximum", MaxAbsScaler),
        ("Min-max", MinMaxScaler),
        ("Each day to unit length", Normalizer),
        ("Unscaled", FunctionTransformer),
    ]:
        show(label, halves(days), scaler)
    show("A tie counts as a hit", halves(days), ties_win=True)
    show("Bandwidth 0.1", halves(days), bandwidth=0.1)
    show("Random halves", lambda seed: splits.random(days, seed))

    sizes, ranks = [2, (days.people + 1) // 2], draw_trials(days.people, 1000, seed=0)
    once, each = (loop(base, ranks, "knn", sizes, rescale=rescale).round(3) for rescale in (False, True))
    print(f"\nknn at N = {sizes}: {once} standardised once, {each} standardised within each cohort")
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, help="default: furberg and pmdata in $WEARAUDIT_DATA")
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--loop-trials", type=int, help="time the loop on fewer trials, and scale up")
    parser.add_argument("--variants", action="store_true", help="try other readings of the paper")
    parser.add_argument("--people", type=int, help="the size of the cohort for --variants")
    options = parser.parse_args()
    public = os.environ.get("WEARAUDIT_DATA")
    if not options.paths and not public:
        print("Skipped: give paths, or set WEARAUDIT_DATA to the folder of public data sets.")
        return 0
    paths = options.paths or [Path(public, "furberg"), Path(public, "pmdata")]
    with threadpool_limits(1):
        if options.variants:
            return max(variants(path, options.people) for path in paths)
        return compare(paths, options.trials, options.loop_trials or options.trials)


if __name__ == "__main__":
    sys.exit(main())
