import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from wearaudit.data.samples import Feature, Samples
from wearaudit.papers.fitness_trials import absence_curves, draw_trials, linkage_curves
from wearaudit.samples.splits import halves

PEOPLE = 5


def split_of(apart, noise=1.0):
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(PEOPLE), 40)
    values = apart * rng.normal(size=(PEOPLE, 2))[person] + noise * rng.normal(size=(len(person), 2))
    features = (Feature("steps", ("steps",)), Feature("calories", ("calories",)))
    return halves(Samples(PEOPLE, person, np.arange(len(person)), values, features))


def named_and_scores(split, target, members):
    """One trial, as the paper describes it: the people with most votes, and their scores."""
    scaler = StandardScaler().fit(split.release.values)
    rows = members[split.release.person]
    train, labels = scaler.transform(split.release.values[rows]), split.release.person[rows]
    test = scaler.transform(split.known.values[split.known.person == target])
    counts = np.bincount(KNeighborsClassifier(1).fit(train, labels).predict(test))
    named = np.flatnonzero(counts == counts.max())
    return named, np.array([100 * cdist(test, train[labels == p]).min(axis=1).mean() for p in named])


def test_people_take_turns_as_the_target_and_the_others_are_drawn_evenly():
    ranks = draw_trials(PEOPLE, 5000, seed=0)
    assert (np.sort(ranks) == np.arange(PEOPLE)).all()
    assert (ranks == 0).sum(axis=0).tolist() == [1000] * PEOPLE
    np.testing.assert_allclose((ranks == 1).mean(axis=0), 1 / PEOPLE, atol=0.02)


def test_all_three_figures_agree_with_the_papers_loop():
    split, ranks = split_of(apart=0.7), draw_trials(PEOPLE, 13, seed=0)
    figure2 = linkage_curves(split, ranks, seed=0, methods=["knn"])
    figure3, figure4 = absence_curves(split, ranks)
    thresholds = np.array(figure3.thresholds)
    for size in figure4.sizes:
        hit, given_in, given_out = 0, 0, 0
        for rank in ranks:
            target = rank.argmin()
            named, scores = named_and_scores(split, target, rank < size)
            hit += np.mean(named == target) / len(ranks)
            given_in += ((named == target) & (scores <= thresholds[:, None])).mean(axis=1) / len(ranks)
            _, scores = named_and_scores(split, target, (rank > 0) & (rank <= size))
            given_out += (scores > thresholds[:, None]).mean(axis=1) / len(ranks)
        assert figure2.methods["knn"][size - 1] == pytest.approx(hit, abs=1e-6)
        for curve, point in [(figure4.paper, figure3.paper), (figure4.even, figure3.even)]:
            balanced = (given_in + given_out)[thresholds == point.threshold].item() / 2
            assert curve[size - 1] == pytest.approx(balanced, abs=1e-6)
        if size == figure3.size:
            np.testing.assert_allclose(
                [figure3.given_in, figure3.given_out], [given_in, given_out], atol=1e-6
            )
            at = np.flatnonzero(thresholds == figure3.even.threshold).item()
            assert abs(given_in - given_out)[at] == pytest.approx(abs(given_in - given_out).min())
            assert figure3.even.given_inclusion[2] == pytest.approx(
                0.2 * given_in[at] + 0.8 * given_out[at], abs=1e-6
            )
    assert figure3.paper.threshold == 10
    assert figure4.naive_rejection == (0.5,) * 4
    assert figure4.naive_guessing == pytest.approx([1 / 2, 1 / 3, 1 / 4, 1 / 5], abs=1e-6)


def test_distinct_people_are_always_named():
    curves = linkage_curves(split_of(apart=1000), draw_trials(PEOPLE, 3, seed=0), seed=0)
    assert curves.methods == dict.fromkeys(["knn", "forest", "svm", "kde"], (1.0,) * PEOPLE)


def test_identical_people_are_named_by_chance():
    curves = linkage_curves(split_of(apart=0, noise=0), draw_trials(PEOPLE, 1000, seed=0), seed=0)
    for curve in curves.methods.values():
        assert curve == pytest.approx(curves.naive, abs=0.05)


def test_the_number_of_jobs_changes_nothing():
    split, ranks = split_of(apart=0.7), draw_trials(PEOPLE, 50, seed=0)
    assert linkage_curves(split, ranks, seed=0, jobs=3) == linkage_curves(split, ranks, seed=0, jobs=1)
