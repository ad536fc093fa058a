from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from wearaudit.data.results import Attempt
from wearaudit.risk.estimates import estimate, overall, worst
from wearaudit.risk.linking import Linked


def attempt(hits, people):
    return Attempt(attack="a", known="all", **estimate((np.arange(people) < hits) * 1.0, people))


@given(st.integers(1, 300), st.floats(0, 1))
def test_whole_hits_give_clopper_pearson(people, share):
    hits = round(share * people)
    found = attempt(hits, people)
    assert found.rate == pytest.approx(hits / people)
    assert (found.low, found.high) == pytest.approx(tuple(binomtest(hits, people).proportion_ci()), abs=1e-8)


def test_the_ends():
    none, every = attempt(0, 33), attempt(33, 33)
    assert (none.rate, none.low, round(none.high, 3)) == (0, 0, 0.106)
    assert (every.rate, every.high, round(every.low, 3)) == (1, 1, 0.894)


def test_only_targets_are_divided_by():
    found = estimate(np.array([1, np.nan, 0.5, np.nan]), 4)
    assert (found["rate"], found["targets"], found["chance"]) == (0.75, 2, 0.25)


@pytest.mark.parametrize(("hits", "outcome"), [(2, "below"), (9, "inconclusive"), (30, "exceeds")])
def test_the_verdict_follows_the_interval(hits, outcome):
    assert worst([attempt(0, 100), attempt(hits, 100)], 0.09).outcome == outcome


def test_picking_the_worst_widens_the_interval():
    scenario = worst([attempt(16, 100)] + [attempt(3, 100)] * 9, 0.09)
    assert scenario.low == pytest.approx(binomtest(16, 100).proportion_ci(0.995).low)
    assert (scenario.rate, scenario.outcome) == (0.16, "inconclusive")
    assert worst([attempt(16, 100)], 0.09).outcome == "exceeds"


def test_nothing_is_below_unless_all_was_measured():
    low, high = worst([attempt(0, 100)], 0.09), worst([attempt(50, 100)], 0.09)
    assert overall([low], 0.09, 100, complete=True).outcome == "below"
    assert overall([low], 0.09, 100, complete=False).outcome == "inconclusive"
    assert overall([], 0.09, 100, complete=True).outcome == "inconclusive"
    assert overall([low, high], 0.09, 100, complete=False).outcome == "exceeds"


@pytest.mark.parametrize("hits", [0, 2])
def test_what_two_of_many_could_suffer_is_at_most_their_share(hits):
    few = replace(attempt(hits, 2), people=120, eligible=2)
    scenario = worst([attempt(0, 120), few], 0.09)
    assert scenario.outcome == "below"
    assert scenario.rate == pytest.approx(hits / 120)
    assert scenario.low <= scenario.rate


def test_a_sample_or_the_only_measurement_is_never_capped():
    sample = replace(attempt(50, 100), people=100_000, eligible=100_000)
    assert worst([attempt(0, 100_000), sample], 0.09).rate == 0.5
    assert worst([replace(attempt(0, 2), people=120, eligible=2)], 0.09).outcome == "inconclusive"


def test_the_eligible_among_a_sample_are_an_upper_limit():
    hits, everyone = np.array([1.0] * 10 + [np.nan] * 190), np.ones(200, bool)
    census, sample = (Linked(10_000, np.arange(200), {}, None, everyone, n) for n in (200, 10_000))
    assert census.eligible(hits) == 10
    assert sample.eligible(hits) == pytest.approx(10_000 * binomtest(10, 200).proportion_ci().high, abs=1)
