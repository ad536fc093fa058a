"""The shortcuts for large cohorts, against scoring every pair."""

import numpy as np
import polars as pl
import pytest

import wearaudit
from wearaudit.attacks.likelihood import likelihood
from wearaudit.attacks.votes import knn
from wearaudit.data.simulate import MEASURES
from wearaudit.data.study import DAY, Table
from wearaudit.risk import linking
from wearaudit.risk.linking import ALL, Amount, days, link
from wearaudit.risk.ranks import match_one_to_one
from wearaudit.samples.days import day_samples
from wearaudit.samples.splits import halves

AMOUNTS = [days(1), days(7), ALL, Amount("all", 0, narrowed=True)]


def both_ways(monkeypatch, attack, samples):
    split, groups = halves(samples), np.arange(samples.people) % 3
    full = link(attack, split, AMOUNTS, 0, groups)
    monkeypatch.setattr(linking, "FULL_CELLS", 0)
    monkeypatch.setattr(linking, "BLOCK_TARGETS", 300)
    return full, link(attack, split, AMOUNTS, 0, groups, jobs=2)


def rates(linked):
    return [
        *(linked.hits(a).mean() for a in AMOUNTS),
        match_one_to_one(linked.totals, linked.targets, 0).mean(),
    ]


def test_sparse_votes_rank_exactly_as_dense_ones(monkeypatch):
    full, short = both_ways(monkeypatch, knn, day_samples(wearaudit.simulate(600, 16)))
    for amount in AMOUNTS:
        np.testing.assert_array_equal(np.concatenate(short.ranks[amount]), np.concatenate(full.ranks[amount]))


@pytest.mark.parametrize(("columns", "distinct"), [(2, 0), (2, 1), (8, 1)])
def test_a_shortlist_moves_no_rate_far(monkeypatch, columns, distinct):
    study = wearaudit.simulate(900, 16, columns=MEASURES[:columns], distinct=distinct)
    full, short = both_ways(monkeypatch, likelihood, day_samples(study))
    assert short.totals.nnz < 900 * 100
    assert rates(short) == pytest.approx(rates(full), abs=0.015)


def test_glimpses_of_long_series_move_no_rate_far(monkeypatch):
    samples = day_samples(wearaudit.simulate(550, 80, columns=MEASURES[:3]))
    full, short = both_ways(monkeypatch, likelihood, samples)
    assert rates(short) == pytest.approx(rates(full), abs=0.015)


def test_a_clue_that_the_sketch_cannot_see_still_counts(monkeypatch):
    frame = (
        wearaudit.simulate(700, 16, distinct=0)
        .tables[0]
        .frame.with_columns(note=pl.format("n{}", pl.int_range(pl.len()) // 16))
    )
    samples = day_samples(wearaudit.Study((Table(frame, DAY),)))
    full, short = both_ways(monkeypatch, likelihood, samples)
    assert rates(short) == pytest.approx(rates(full), abs=0.015)
    assert short.hits(ALL).mean() > 0.99


def test_sampled_targets_show_in_the_interval(monkeypatch):
    monkeypatch.setattr(linking, "MAX_TARGETS", 20)
    result = wearaudit.audit(wearaudit.simulate(80, 16), scenario="other-days", attack="knn", split="halves")
    assert {(row.people, row.targets) for row in result.linkage} == {(80, 20)}
    assert min(row.high for row in result.linkage) > 0.16


def test_days_that_everyone_shares_do_not_fill_the_tallies(monkeypatch):
    samples = day_samples(wearaudit.simulate(600, 60, columns=["steps"]))
    full, short = both_ways(monkeypatch, knn, samples)
    assert np.diff(short.totals.indptr).max() == linking.MOST_VOTED
    np.testing.assert_allclose(short.totals.max(axis=1).toarray().ravel(), full.totals.max(axis=1), rtol=1e-5)


def test_a_slow_search_takes_fewer_targets(monkeypatch):
    samples = day_samples(wearaudit.simulate(600, 8))
    assert len(both_ways(monkeypatch, knn, samples)[1].targets) == 600
    monkeypatch.setattr(linking, "MAX_EFFORT", 1)
    assert len(link(knn, halves(samples), [ALL], 0).targets) == linking.FEWEST_TARGETS
