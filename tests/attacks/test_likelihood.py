from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_t, norm

import wearaudit
from wearaudit.attacks.base import Pairs
from wearaudit.attacks.likelihood import derived, likelihood, models, relations, telling_pairs
from wearaudit.attacks.likelihood.densities import BANDWIDTH, fit_densities
from wearaudit.attacks.likelihood.evidence import Calculated, Tabulated
from wearaudit.attacks.likelihood.relations import normaliser
from wearaudit.risk.linking import days, link
from wearaudit.samples.days import day_samples
from wearaudit.samples.splits import halves

PEOPLE, DAYS = 20, 40


def rate(samples, length=7):
    return link(likelihood, halves(samples), [days(length)], seed=0).hits(days(length)).mean()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("rows", [9, 70])
def test_the_density_is_a_t_plus_t_kernels(rng, rows):
    points = rng.multivariate_normal([1, -2], [[2, 1.2], [1.2, 1]], 90)
    densities = fit_densities(points, np.array([0, 90]))
    x, y, a, b, c = densities.shapes[0].astype(float)
    shape = np.linalg.inv(np.array([[a, 0], [b, c]]).T @ np.array([[a, 0], [b, c]])) / 4
    assert (x, y) == pytest.approx(points.mean(axis=0), abs=0.15)
    assert shape[0, 1] / np.sqrt(shape[0, 0] * shape[1, 1]) == pytest.approx(0.85, abs=0.07)
    at = rng.normal(size=(rows, 2))
    kernels = [multivariate_t(point, shape * BANDWIDTH**2, df=4).pdf(at) for point in points]
    expected = multivariate_t([x, y], shape, df=4).pdf(at) + np.mean(kernels, axis=0)
    np.testing.assert_allclose(densities(at, Pairs.grid(rows, 1)) * 2 / np.pi, expected, rtol=1e-3)


def test_a_ratio_is_found_among_noise(samples_of, rng):
    values = rng.lognormal(0, 1, (PEOPLE, DAYS, 30))
    stride = np.linspace(0.6, 0.8, PEOPLE)[:, None]
    values[..., 17] = values[..., 4] * stride * rng.lognormal(0, 0.003, (PEOPLE, DAYS))
    values[rng.random(values.shape) < 0.1] = np.nan
    samples = samples_of(values)
    assert telling_pairs(samples)[0] == ("c17", "c4")
    assert rate(samples) > 0.9
    assert rate(samples.of_columns([f"c{j}" for j in range(17)])) < 0.15


def test_a_category_gives_people_away(samples_of, rng):
    usual = np.where(
        rng.random((PEOPLE, DAYS)) < 0.6, np.arange(PEOPLE)[:, None], rng.integers(0, PEOPLE, (PEOPLE, DAYS))
    )
    values = np.stack([rng.normal(size=usual.shape), usual, np.full(usual.shape, 7)], axis=2)
    assert rate(samples_of(values, categories=[1])) > 0.95


def test_which_values_are_missing_gives_people_away(samples_of, rng):
    values = rng.normal(size=(PEOPLE, DAYS, 6))
    for person in range(PEOPLE):
        values[person][:, [bit for bit in range(5) if person >> bit & 1]] = np.nan
    assert rate(samples_of(values)) > 0.95


def test_a_day_without_wear_shows_the_resting_burn(samples_of, rng):
    worn = rng.random((PEOPLE, DAYS)) < 0.5
    calories = np.where(worn, rng.normal(2400, 400, worn.shape), 1600 + np.arange(PEOPLE)[:, None])
    assert rate(samples_of(calories)) > 0.95


def test_mostly_zeros_do_not_drown_the_other_days(samples_of, rng):
    level = 1.5 ** np.arange(PEOPLE)[:, None] * rng.lognormal(0, 0.1, (PEOPLE, DAYS))
    assert rate(samples_of(level * (rng.random(level.shape) < 0.35)), length=20) > 0.85


@pytest.mark.parametrize("levels", [1, 2, 3, 40, 1_000])
def test_normal_scores_follow_the_ranks(rng, levels):
    column = rng.integers(0, levels, 2_000) ** 2 / 7
    knots = np.unique(np.sort(column)[np.linspace(0, 1_999, 65).astype(int)])
    shares = [np.mean(column < knot) + np.mean(column == knot) / 2 for knot in knots]
    values = np.concatenate([knots, rng.uniform(-5, column.max() + 5, 200), [np.inf, -np.inf]])
    scores = normaliser(column)(np.append(values, np.nan))
    np.testing.assert_allclose(scores[:-1], np.interp(values, knots, norm.ppf(shares)), atol=1e-9)
    assert np.isnan(scores[-1])


def evidence_for_everyone(model, known, people):
    total = np.zeros((len(known), people), np.float32)
    model.add_everyone(known, 1.0, np.arange(len(known)), total)
    return total


@pytest.mark.parametrize(("fit", "error"), [(models.density, 0.05), (models.frequency, 1e-6)])
def test_a_table_gives_what_is_calculated(monkeypatch, rng, fit, error):
    spread = rng.uniform(0.2, 1, (PEOPLE, 1))
    values = np.round(rng.normal(size=(PEOPLE, 1)) + spread * rng.normal(size=(PEOPLE, DAYS)), 1)
    values[3] = np.nan
    release = values.reshape(-1, 1), np.arange(PEOPLE).repeat(DAYS), PEOPLE
    known = np.append(np.round(rng.normal(0, 1.3, 300), 1), np.nan)[:, None]
    table = fit(*release)
    monkeypatch.setattr(Tabulated, "pays", lambda points, people: False)
    calculated = fit(*release)
    assert (type(table), type(calculated)) == (Tabulated, Calculated)
    found, expected = (evidence_for_everyone(model, known, PEOPLE) for model in (table, calculated))
    assert expected.std() > 0.5
    np.testing.assert_allclose(found, expected, atol=error)
    assert not found[-1].any()


def test_a_rhythm_is_the_log_ratio_of_two_t_densities(rng):
    weekday = np.tile(np.arange(DAYS) % 7, PEOPLE)
    person = np.arange(PEOPLE).repeat(DAYS)
    table = np.column_stack([rng.normal(size=len(person)) + 3 * (weekday == person % 7), weekday])
    model = models.Habits(table, person, PEOPLE)
    mean, width, habit = model.habits
    usual = (table[:, 0] - model.cohort[weekday])[:, None] - mean
    expected = 3 * np.log((width + usual**2) / (width + (usual - habit[weekday]) ** 2))
    found = evidence_for_everyone(model, table, PEOPLE)
    np.testing.assert_allclose(found, expected, atol=2e-3)
    assert (
        np.mean(found.reshape(PEOPLE, DAYS, PEOPLE).sum(axis=1).argmax(axis=1) % 7 == np.arange(PEOPLE) % 7)
        > 0.9
    )


def test_chosen_pairs_score_as_they_do_among_everyone(samples_of, rng):
    values = rng.lognormal(0, 1, (PEOPLE, 1, 5)) * rng.lognormal(0, 0.7, (PEOPLE, DAYS, 5))
    values[..., 1], values[..., 4] = (
        values[..., 0] * rng.lognormal(0, 0.1, (PEOPLE, DAYS)),
        rng.integers(0, 7, DAYS),
    )
    values[rng.random(values.shape) < 0.1] = np.nan
    samples = samples_of(values, categories=[4])
    weekday = replace(samples.features[4], context=True)
    split = halves(replace(samples, features=(*samples.features[:4], weekday)))
    scorer = likelihood(split.release, seed=0)
    assert {type(model) for *_, model in scorer.parts} == {
        Calculated,
        Tabulated,
        models.Habits,
        models.Discriminant,
    }
    counts = rng.integers(0, 3, PEOPLE) * 450  # some have no pairs, and some more than a batch
    rows = rng.integers(0, len(split.known), counts.sum(), dtype=np.int32)
    found = scorer.pairs(split.known.values, Pairs(rows, np.append(0, np.cumsum(counts))))
    np.testing.assert_allclose(
        found, scorer(split.known.values)[rows, np.arange(PEOPLE).repeat(counts)], atol=1e-3
    )


def test_a_release_worked_out_in_parts_scores_as_it_does_whole(monkeypatch):
    release = day_samples(wearaudit.simulate(11, 30, columns=("steps", "calories", "distance", "hrv")))
    whole = likelihood(release, seed=0)
    expected = whole(release.values)
    monkeypatch.setattr(derived, "KEPT_ROWS", 47)
    monkeypatch.setattr(derived, "CACHED_CELLS", 100)
    monkeypatch.setattr(models, "BLOCK", 4)
    in_parts = likelihood(release, seed=0)
    np.testing.assert_allclose(in_parts(release.values), expected, atol=1e-3)
    np.testing.assert_allclose(in_parts.sketches, whole.sketches, atol=1e-5)


def test_each_persons_mean_is_taken_off(monkeypatch, rng):
    monkeypatch.setattr(relations, "CACHED_CELLS", 50)
    person = np.repeat([0, 2, 5], [9, 1, 10])
    values = np.where(rng.random((20, 5)) < 0.3, np.nan, rng.normal(size=(20, 5)))
    people = pd.DataFrame(values).groupby(person)
    centred, sums, counts = relations.within(values, person)
    np.testing.assert_allclose(centred, (values - people.transform("mean")).fillna(0), atol=1e-12)
    np.testing.assert_allclose(sums, people.sum())
    np.testing.assert_array_equal(counts, people.count())
