import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from wearaudit.attacks import votes
from wearaudit.data.samples import Feature, Samples
from wearaudit.papers import fitness_cohorts as cohorts
from wearaudit.papers.fitness_forest import forest_probabilities

PEOPLE = 6
PERSON = np.repeat(np.arange(PEOPLE), 12)


def release_of(person, values):
    person, values = np.asarray(person), np.asarray(values, dtype=float)
    features = tuple(Feature(f"c{j}", (f"c{j}",)) for j in range(values.shape[1]))
    return Samples(int(person.max()) + 1, person, np.arange(len(person)), values, features)


def overlapping(columns=2):
    rng = np.random.default_rng(0)
    released = 0.6 * rng.normal(size=(PEOPLE, columns))[PERSON] + rng.normal(size=(len(PERSON), columns))
    return released, rng.normal(size=(15, columns))


def merits(method, train, labels, test):
    if method == "knn":
        return KNeighborsClassifier(1).fit(train, labels).predict_proba(test)
    if method == "svm":  # the duels won, give or take under a third
        return SVC(C=1000, gamma=0.5).fit(train, labels).decision_function(test).round()
    densities = [KernelDensity(bandwidth=0.5).fit(train[labels == p]) for p in np.unique(labels)]
    return np.column_stack([density.score_samples(test) for density in densities])


@pytest.mark.parametrize("method", ["knn", "svm", "kde"])
def test_a_cohort_names_whom_a_classifier_trained_on_it_alone_names(method):
    released, known = overlapping()
    scaler = StandardScaler().fit(released)
    members = (np.arange(2**PEOPLE)[:, None] >> np.arange(PEOPLE)) % 2 == 1
    members = members[members.sum(axis=1) >= 3]
    named = getattr(cohorts, method)(release_of(PERSON, released))(known, members, np.random.default_rng(0))
    for inside, ours in zip(members, named, strict=True):
        rows = inside[PERSON]
        merit = merits(method, scaler.transform(released[rows]), PERSON[rows], scaler.transform(known))
        np.testing.assert_allclose(ours[inside], votes.vote(votes.vote(merit).sum(axis=0)))


@pytest.mark.parametrize("method", ["knn", "forest", "svm", "kde"])
def test_only_members_are_named(method):
    released, known = overlapping()
    members = np.concatenate([np.eye(PEOPLE, dtype=bool), ~np.eye(PEOPLE, dtype=bool)])
    named = getattr(cohorts, method)(release_of(PERSON, released))(known, members, np.random.default_rng(0))
    assert not named[~members].any()
    np.testing.assert_allclose(named.sum(axis=1), 1)


def test_ties_are_shared_as_in_the_audit():
    released, known = (values.round() for values in overlapping())
    release, everyone = release_of(PERSON, released), np.ones((1, PEOPLE), dtype=bool)
    for days in np.split(known + np.array([0.5, 0]), 5):
        named = cohorts.knn(release)(days, everyone, np.random.default_rng(0))
        np.testing.assert_allclose(named[0], votes.vote(votes.knn(release)(days).sum(axis=0)))


@pytest.mark.parametrize(("columns", "decimals"), [(2, 6), (2, 0), (4, 6)])
def test_a_large_forest_has_the_probabilities_of_scikit_learns(columns, decimals):
    released, known = overlapping(columns)
    released, inside = released.round(decimals), np.arange(PEOPLE) != 2
    rows, by_column = inside[PERSON], released.T.copy()
    model = RandomForestClassifier(800, random_state=0).fit(released[rows], PERSON[rows])
    ours = forest_probabilities(
        by_column, by_column.argsort(), PERSON, known.T.copy(), inside[None], 8000, np.random.default_rng(0)
    )
    difference = np.abs(ours[0][:, inside] - model.predict_proba(known))
    # One probability's standard error is at most 0.019, and the mean difference about 0.011.
    assert difference.max() < 0.06
    assert difference.mean() < 0.015


def test_distance_score_by_hand():
    # The release has mean 0 and standard deviation 2.
    score = cohorts.distance_score(release_of([0, 0, 1, 1], [[-2], [-2], [2], [2]]))
    np.testing.assert_allclose(score(np.array([[-2.0], [1.0]])), [75, 125])
