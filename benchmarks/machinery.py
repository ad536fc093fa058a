"""Each piece of the attacks that a library also offers, beside that library: CPU time on one core, and results."""

import time
import warnings
from functools import partial
from operator import itemgetter

import numpy as np
from common import public_data
from scipy.spatial import KDTree
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from wide_tables import wide_table

import wearaudit
from wearaudit.attacks import network
from wearaudit.attacks.episodes import _normaliser
from wearaudit.attacks.inference import PENALTIES, ridge
from wearaudit.attacks.neighbours import distinct, nearest
from wearaudit.attacks.standardise import standardiser
from wearaudit.attacks.trees import grow_forest
from wearaudit.data.simulate import MEASURES
from wearaudit.samples.days import day_samples
from wearaudit.samples.dividing import divide
from wearaudit.samples.splits import halves
from wearaudit.workflows.options import check_options
from wearaudit.workflows.tracks import sample_study

TURNS = 3
MLP_SETTINGS = {"learning_rate_init": 3e-3, "alpha": 0.5}  # the best of seven tried on these data
AS_RIGHT, MOST_PASSES = 0.01, 6


def cpu_seconds(function):
    start = time.process_time()
    result = function()
    return time.process_time() - start, result


def compare(job, ours, peer, theirs, merit):
    """Each side's quickest of a few turns, so that other work disturbs both alike. `merit` puts a result in words."""
    turns = [(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(TURNS)]
    (our_time, our_result), (their_time, their_result) = (
        min(side, key=itemgetter(0)) for side in zip(*turns, strict=True)
    )
    cells = f"{our_time:.2f} s | {merit(our_result)} | {peer} | {their_time:.2f} s | {merit(their_result)}"
    print(f"| {job} | {cells} | {their_time / our_time:.1f} |", flush=True)


def neighbours(job, study, peer, library, queries=None):
    split = halves(day_samples(study))
    encode = standardiser(split.release)
    points, known = distinct(encode(split.release.values))[0], encode(split.known.values[:queries])

    def ours(count=None):
        asked, found = nearest(points[:count].copy("F"))[0](known[:count])
        return found[np.unique(asked, return_index=True)[1]]

    def mean_distance(found):
        return f"{np.linalg.norm(known - points[found], axis=1).mean():.5f} away"

    ours(100)  # loads the compiled code
    compare(job, ours, peer, lambda: library(np.ascontiguousarray(points), known), mean_distance)


def scipy_tree(points, known):
    return KDTree(points, balanced_tree=False).query(known)[1]  # unbalanced is its quicker setting


def brute_force(points, known):
    return NearestNeighbors(n_neighbors=1, algorithm="brute").fit(points).kneighbors(known)[1][:, 0]


def share_right(split, probabilities):
    return np.mean(probabilities.argmax(axis=1) == split.known.person)


def accuracy(split, probabilities):
    return f"{share_right(split, probabilities):.3f} right"


def forests(job, split, trees, leaf):
    release, known = split.release, split.known.values
    tries = max(2, round(known.shape[1] ** 0.5))  # as ours

    def ours(trees=trees):
        return grow_forest(release.values, release.person, release.people, trees=trees, leaf=leaf, seed=0)(
            known
        )

    def theirs():
        model = ExtraTreesClassifier(
            trees, min_samples_leaf=leaf, max_features=tries, class_weight="balanced", random_state=0
        )
        return model.fit(release.values, release.person).predict_proba(known)

    ours(1)
    compare(job, ours, "scikit-learn's `ExtraTreesClassifier`", theirs, partial(accuracy, split))


def networks(job, split):
    release = split.release
    normalise = _normaliser(release.values)
    points, known = (np.nan_to_num(normalise(side.values)) for side in (release, split.known))
    sensor = np.unique([" ".join(feature.columns) for feature in release.features], return_inverse=True)[1]

    gain = network.gains(sensor)

    def theirs(passes):
        """Each pass is over as many batches as ours, with the same gains, noise and dropped sensors."""
        batches = network.batches(points * gain, release.bounds, sensor, np.random.default_rng(0))
        inputs, people = map(np.concatenate, zip(*batches, strict=True))
        model = MLPClassifier(
            (network.HIDDEN,),
            batch_size=network.BATCH,
            max_iter=passes,
            shuffle=False,
            random_state=0,
            **MLP_SETTINGS,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(inputs, people).predict_proba(known * gain)

    def ours():
        return network.train_network(points, release.bounds, sensor, 0)(known)

    peer, merit = "scikit-learn's `MLPClassifier`", partial(accuracy, split)
    wanted = share_right(split, ours()) - AS_RIGHT
    compare(f"{job}, as many batches", ours, peer, partial(theirs, 1), merit)
    passes = next((n for n in range(1, MOST_PASSES) if share_right(split, theirs(n)) >= wanted), MOST_PASSES)
    compare(
        f"{job}, to within {AS_RIGHT} as right",
        ours,
        f"{peer}, {passes} passes",
        partial(theirs, passes),
        merit,
    )


def ridges(people, columns, repeats):
    """Both standardise the columns, choose among the same penalties, and guess. Neither's import is counted."""
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=people + people // 4)
    rows = rng.normal(size=(len(classes), columns)) + classes[:, None] / columns**0.5
    points, unseen = rows[:people], rows[people:]

    def ours():
        return ridge(points, classes[:people], unseen, 0)

    def theirs():
        centre, scale = points.mean(axis=0), points.std(axis=0)
        model = RidgeCV(PENALTIES).fit((points - centre) / scale, np.eye(2)[classes[:people]])
        return model.predict((unseen - centre) / scale).argmax(axis=1)

    def right(guesses):
        return f"{np.mean(guesses[-1] == classes[people:]):.3f} right"

    def repeated(guess):
        guess()
        return lambda: [guess() for _ in range(repeats)]

    job = f"Ridge, {repeats} fits of {people:,} x {columns}"
    compare(job, repeated(ours), "scikit-learn's `RidgeCV`", repeated(theirs), right)


def first_split(study, kind):
    tracks = sample_study(study, check_options(jobs=1), None)[0].tracks
    return divide(next(track for track in tracks if track.kind == kind), "halves", 0)[0]


def main():
    print("| Job | Time | Result | Beside | Its time | Its result | Ratio |\n" + "|---" * 7 + "|")
    for people, columns in (2_000, 2), (500, 8):
        study = wearaudit.simulate(people, 365, columns=MEASURES[:columns])
        neighbours(f"The k-d tree, {people:,} x 365 x {columns}", study, "SciPy's `KDTree`", scipy_tree)
    study = wearaudit.read(wide_table(190, 1_100, 96, gaps=0))
    neighbours(
        "Search by products, 8,000 days of 190 x 1,100 x 96",
        study,
        "scikit-learn's brute force",
        brute_force,
        8_000,
    )
    forests(
        "Extra trees, 50 x 60 days by hour",
        first_split(wearaudit.simulate(50, 60, hourly=True), "rows"),
        60,
        10,
    )
    episodes = first_split(wearaudit.read(public_data() / "stress-predict"), "episodes")
    forests("Extra trees, stress-predict", episodes, 50, 2)
    networks("The network, stress-predict", episodes)
    ridges(56, 170, repeats=500)
    ridges(152, 288, repeats=100)
    ridges(1_600, 51, repeats=100)
    ridges(1_600, 288, repeats=15)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
