"""What is missing: who has which columns, runs of days without wear, and dropping out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Floats, Ints
from wearaudit.utility.checks.associations import FEWEST_PEOPLE
from wearaudit.utility.checks.distributions import zeros
from wearaudit.utility.checks.groups import attribute_effects
from wearaudit.utility.cohort import MOST_PAIRED, Block, Cohort
from wearaudit.utility.estimates import LEAST_SHARE_ERROR, Claim, Estimates, claims_about
from wearaudit.utility.resampling import Resampled, flags, ratio
from wearaudit.utility.series import Series

LONG_GAP = 7  # days


def coverage(cohort: Cohort) -> Iterator[Estimates]:
    """Who has each column, and on how many of their days."""
    places, columns = _columns(cohort.days)
    counts, people = cohort.days.counts[:, places], cohort.people
    has = (counts > 0).astype(float)
    yield _shares(claims_about("how many people have {}", columns), people.mean(has))
    yield _shares(
        claims_about("how many days have {}", columns), _share(cohort, counts, cohort.spans[:, None])
    )
    filled = ratio(counts, cohort.spans[:, None])
    yield _shares(claims_about("how people differ in their days with {}", columns), people.spread(filled))

    columns, has, filled = columns[:MOST_PAIRED], has[:, :MOST_PAIRED], filled[:, :MOST_PAIRED]
    pairs = np.triu(np.ones((len(columns), len(columns)), bool), 1)
    names = ((columns[i].column, columns[j].column) for i, j in np.argwhere(pairs))
    together = people.correlations(has, has, FEWEST_PEOPLE).pick(pairs)
    claims = (Claim(f"who has both {first} and {second}", (first, second)) for first, second in names)
    # One person moves a correlation of two yes-or-no values by far more than one of two measures.
    yield Estimates(claims, together, "correlation", 1 / np.sqrt(len(has) + 1))
    effects = attribute_effects("how many days have {}, by {}", cohort, columns, filled)
    yield replace(effects, kind="level")

    places, attributes = _columns(people)
    known = people.present[:, places].astype(float)
    yield _shares(claims_about("how many people have {}", attributes), people.mean(known))


def runs(cohort: Cohort) -> Iterator[Estimates]:
    """Whether gaps come in runs, and likewise zeros, which is how many trackers show a day without wear."""
    days = cohort.days
    places, columns = _columns(days)
    gaps, missed, long_missed = np.zeros((3, len(cohort.spans), len(places)))
    for column, place in enumerate(places):
        person, time = days.person[days.present[:, place]], days.time[days.present[:, place]]
        length = np.where(np.diff(person) == 0, np.diff(time) - 1, 0)
        for total, amounts in (
            (gaps, length > 0),
            (missed, length),
            (long_missed, length * (length >= LONG_GAP)),
        ):
            total[:, column] = np.bincount(person[1:], amounts, len(total))
    subject, worn = "runs of days without {}", days.counts[:, places]
    yield _shares(claims_about(subject, columns, "days that a gap follows"), _share(cohort, gaps, worn))
    yield _shares(
        claims_about(subject, columns, f"days in gaps of {LONG_GAP} or more"),
        _share(cohort, long_missed, worn + missed),
    )
    zero, today = zeros(days), days.followed
    both = flags(zero[today] + zero[today + 1] == 2, ~np.isnan(zero[today] + zero[today + 1]))
    claims = claims_about("runs of zeros in {}", days.some(days.numbers), "pairs of days that are both zero")
    yield Estimates(claims, days.rows(today).mean(both), "share", LEAST_SHARE_ERROR / 2)


def dropping_out(cohort: Cohort) -> Iterator[Estimates]:
    """For each period of the study, who is still in it, and on how many of their days they have each column."""
    places, columns = _columns(cohort.days)
    periods = cohort.plan.periods
    for period, name in enumerate(cohort.period_names):
        length = periods[period + 1] - periods[period]
        days_in = np.clip(cohort.spans - periods[period], 0, length)[:, None]
        yield _shares(
            [Claim("how long people stay in the study", (), name)], cohort.people.mean(days_in / length)
        )
        rows = cohort.period == period
        filled = cohort.days.rows(rows).person_sums(cohort.days.present[rows][:, places])
        claims = claims_about("how many days have {} as the study goes on", columns, name)
        yield _shares(claims, _share(cohort, filled, days_in))
    longer = (cohort.spans > 2 * periods[-1])[:, None].astype(float)
    claim = Claim("how long people stay in the study", (), f"beyond day {2 * periods[-1]}")
    yield _shares([claim], cohort.people.mean(longer))


def _columns(block: Block) -> tuple[Ints, list[Series]]:
    """The place of one series for each column, and the columns with no level or unit."""
    places = np.flatnonzero([one.rank == 0 for one in block.series])
    return places, [Series(one.column) for one in block.some(places)]


def _share(cohort: Cohort, part: Floats, whole: Floats | Ints) -> Resampled:
    """Everyone's `part` over everyone's `whole`, from arrays with a row for each person."""
    wholes = np.broadcast_to(whole, part.shape).astype(float)
    means = cohort.people.mean(part).values, cohort.people.mean(wholes).values
    return Resampled(ratio(*means), (wholes > 0).sum(axis=0))


def _shares(claims: list[Claim], found: Resampled) -> Estimates:
    return Estimates(claims, found, "share", LEAST_SHARE_ERROR)
