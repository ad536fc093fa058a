import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wearaudit
from wearaudit.protections.redraw import Redraw
from wearaudit.risk.membership import accusations


def slowly(inside, score):
    """The lowest threshold among the outsiders' scores that accuses at most 1% of them."""
    outside = score[~inside]
    threshold = min(t for t in outside if np.mean(outside > t) <= 0.01)
    return np.mean(score[inside] > threshold), np.mean(outside > threshold)


@given(st.integers(0, 10_000), st.integers(4, 900), st.sampled_from([0, 1, 3]))
def test_accusations_match_the_slow_version(seed, count, decimals):
    rng = np.random.default_rng(seed)
    inside = np.arange(count) % 2 == 0
    score = (rng.normal(size=count) + inside).round(decimals)
    found = accusations(rng.integers(0, 40, count), inside, score, 0)
    assert (found.participants, found.outsiders) == pytest.approx(slowly(inside, score))
    assert found.low() <= found.rate <= found.high()


def test_the_interval_holds_the_true_rate(rng):
    from scipy.stats import norm

    truth, inside = norm.sf(norm.isf(0.01) - 1.5) - 0.01, np.arange(600) < 300
    found = [accusations(np.arange(600), inside, rng.normal(size=600) + 1.5 * inside, 0) for _ in range(100)]
    assert np.mean([one.low() <= truth <= one.high() for one in found]) >= 0.88


def test_a_handful_of_outsiders_prove_nothing():
    inside = np.arange(33) < 30
    assert accusations(np.arange(33), inside, inside * np.arange(33.0) % 2, 0).low() == 0


def test_exact_means_and_correlations_are_traced(rng):
    people, days, columns = 80, 30, 30
    values = rng.normal(size=(people, 1, columns)) + rng.normal(size=(people, days, columns))
    values = values.reshape(-1, columns)
    half = len(values) // 2
    noise = rng.normal(size=(half, columns))
    noise = (noise - noise.mean(axis=0)) @ np.linalg.inv(np.linalg.cholesky(np.cov(noise.T))).T
    drawn = values[:half].mean(axis=0) + noise @ np.linalg.cholesky(np.cov(values[:half].T)).T
    keys = wearaudit.simulate(people // 2, days).tables[0].frame.select("person", "time")
    release, original, outsiders = (
        keys.hstack(pl.DataFrame(side, [f"measure {n}" for n in range(columns)]))
        for side in (drawn, values[:half], values[half:])
    )
    result = wearaudit.verify(release, original=original, outsiders=outsiders)
    assert (result.scenarios["membership"].outcome, result.scenarios["copies"].rate) == ("exceeds", 0)


@pytest.mark.parametrize(("leaks", "low", "high"), [(True, 0.4, 1), (False, 0, 0.15)])
def test_inference_is_what_is_guessed_better_of_participants(
    cohort, protect_with, monkeypatch, rng, leaks, low, high
):
    from dataclasses import replace

    study = cohort(40).with_columns(diagnosis=pl.Series(rng.permutation(["none", "asthma"] * 20).repeat(28)))

    def step(self, panel, rng):
        return panel if leaks else replace(panel, traits=rng.permutation(panel.traits))

    monkeypatch.setattr(Redraw, "apply", step)
    inference = protect_with(study, 'use = "redraw"', sensitive="diagnosis").scenarios["inference"]
    assert (inference.column, inference.outcome) == ("diagnosis", None)
    assert low <= inference.rate <= high
