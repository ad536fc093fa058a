from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from wearaudit.risk.absence import best_match, decide
from wearaudit.risk.ranks import among, credit, match_one_to_one, rank_runs

SCORES = arrays(
    np.float32, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=6), elements=st.integers(-2, 2)
)


def slow_credit(totals, owner):
    return (totals[owner] == max(totals)) / list(totals).count(max(totals))


@given(SCORES, st.integers(1, 7))
def test_runs_agree_with_a_plain_loop(scores, length):
    expected = [slow_credit(scores[i : i + length].sum(axis=0), 1) for i in range(len(scores) - length + 1)]
    assert credit(rank_runs(scores, 1, length)).tolist() == pytest.approx(expected)


@given(SCORES, st.integers(2, 6))
def test_smaller_cohorts_agree_with_trying_them_all(scores, size):
    people = scores.shape[1]
    size = min(size, people)
    cohorts = [[0, *others] for others in combinations(range(1, people), size - 1)]
    expected = np.mean([slow_credit(row[cohort], 0) for row in scores for cohort in cohorts])
    assert among([rank_runs(scores, 0, 1)], people, size)[0] == pytest.approx(expected)


def test_matching_settles_a_contest():
    assert match_one_to_one(np.array([[5.0, 0, 0], [4, 3, 0]]), np.array([0, 1]), seed=0).tolist() == [1, 1]


def test_matching_learns_nothing_from_the_order():
    assert match_one_to_one(np.zeros((20, 20)), np.arange(20), seed=0).mean() == pytest.approx(0.05, abs=0.02)


def test_a_match_is_believed_only_if_the_whole_profile_fits():
    released = np.array([[2.0, 0, -2], [0, 2, 0], [-2, 0, 2]])
    known = np.array([[2.0, 0, -2], [3, -3, 2]])
    assert best_match(known, released)[0].tolist() == [0, 0]
    assert decide(known, released, 0.5, np.array([0, -1])).tolist() == [True, True]
    assert decide(known, released, np.inf, np.array([1, -1])).tolist() == [False, False]
