from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wearaudit
from wearaudit.attacks.descriptions import LookAlikes
from wearaudit.attacks.known_days import CAP, DayMatcher, as_posted, draw_trials
from wearaudit.attacks.took_part import descriptions
from wearaudit.data.samples import Track
from wearaudit.risk.ranks import credit
from wearaudit.samples.days import day_samples


def slow_distance(release, person, rows, dates, dated, consecutive):
    spread = np.nanstd(release.values, axis=0)
    absent = CAP * len(spread)
    theirs, when = release.values[release.person == person], list(release.time[release.person == person])

    def apart(a, b):
        squares = np.minimum(((a - b) / spread) ** 2, CAP)
        return np.where(np.isnan(a) & np.isnan(b), 0, np.nan_to_num(squares, nan=CAP)).sum()

    if dated:
        return sum(
            apart(row, theirs[when.index(d)]) if d in when else absent + 1
            for row, d in zip(rows, dates, strict=True)
        )
    if consecutive:
        starts = range(max(len(theirs) - len(rows), 0) + 1)
        return min(
            sum(apart(r, theirs[s + k]) if s + k < len(theirs) else absent for k, r in enumerate(rows))
            for s in starts
        )
    return sum(min(apart(row, day) for day in theirs) for row in rows)


@given(
    st.integers(0, 10_000), st.sampled_from([1, 3]), st.booleans(), st.booleans(), st.sampled_from([0, 0.7])
)
def test_the_search_agrees_with_comparing_everything(samples_of, seed, days, dated, consecutive, noise):
    rng = np.random.default_rng(seed)
    people = [rng.choice([0, 1, 2, 5, np.nan], (rng.integers(2, 8), 2)) for _ in range(8)]
    release = samples_of(people, first_days=list(rng.integers(0, 3, 8)))
    release = release.take((release.position == 0) | (rng.random(len(release)) < 0.8))
    known = replace(release, values=release.values + rng.normal(0, noise, release.values.shape))
    trials = draw_trials(release, np.arange(8), days, 2, consecutive=consecutive, seed=seed)
    ranks = DayMatcher(release).rank(known, trials, dated=dated, consecutive=consecutive)
    for t, owner in enumerate(trials.owner):
        rows = trials.rows[trials.bounds[t] : trials.bounds[t + 1]]
        assert (release.person[rows] == owner).all()
        assert len(set(rows)) == min(days, release.counts[owner])
        distances = np.array(
            [
                slow_distance(release, p, known.values[rows], known.time[rows], dated, consecutive)
                for p in range(8)
            ]
        )
        level = np.isclose(distances, distances[owner], rtol=1e-9, atol=0)
        assert ranks[t, :2].tolist() == [np.sum((distances < distances[owner]) & ~level), level.sum() - 1]


def test_noise_in_the_release_does_not_pass_for_safety():
    clean = day_samples(wearaudit.simulate(50, 30))
    noise = np.random.default_rng(0).laplace(0, 0.2 * clean.values.std(axis=0), clean.values.shape)
    trials = draw_trials(clean, np.arange(50), 7, 5, consecutive=True, seed=0)
    ranks = DayMatcher(replace(clean, values=clean.values + noise)).rank(
        clean, trials, dated=True, consecutive=True
    )
    assert credit(ranks).mean() > 0.9


def test_posts_round_to_1000_steps_and_100_kcal(samples_of):
    posted = as_posted(samples_of([[[2_400, 1_840], [13_600, 3_260]]]))
    assert posted.values == pytest.approx(np.array([[2_000, 1_800], [14_000, 3_300]]))


def test_look_alikes_share_start_length_and_measures(samples_of):
    full, partial = [[1, 1]] * 3, [[1, np.nan]] * 3
    samples = samples_of([full, full, partial, full[:2], full], first_days=[0, 0, 0, 0, 9])
    described = descriptions(Track("days", "day", 86_400, list("abcde"), samples))
    hits = {known: LookAlikes(facts, facts, np.arange(5)).hits() for known, facts in described.items()}
    assert {known: (1 / share).round().tolist() for known, share in hits.items()} == {
        "start date": [4, 4, 4, 4, 1],
        "start date and length": [3, 3, 3, 1, 1],
        "length and measures": [3, 3, 1, 1, 3],
        "start date, length and measures": [2, 2, 1, 1, 1],
    }


def test_a_crowd_of_equal_rivals_is_estimated(samples_of):
    release = samples_of([[person // 1_000, 7] for person in range(3_000)])
    trials = draw_trials(release, np.array([0, 1_500, 2_999]), 2, 1, consecutive=False, seed=0)
    ranks = DayMatcher(release).rank(release, trials, dated=True, consecutive=False)
    assert not ranks[:, 0].any()
    assert ranks[:, 1] == pytest.approx([999] * 3, rel=0.15)
