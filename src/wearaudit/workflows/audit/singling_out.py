"""`known-days` and `took-part`: the attacker knows something about the released records themselves."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from wearaudit.attacks.known_days import DayMatcher, Trials, as_posted, draw_trials
from wearaudit.attacks.took_part import look_alikes
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples
from wearaudit.parallel import Workers, run_all
from wearaudit.risk.linking import MAX_TARGETS, sample_people
from wearaudit.risk.ranks import credit

TRIALS = 2_000  # for each kind of knowledge, shared among the targets
MOST = "7 scattered days, exact, with dates"

Hits = dict[str, Floats]  # what is known, to each person's hits (NaN for one who was no target)


def known_days(release: Samples, seed: int, jobs: Workers = 1) -> Hits:
    """From the least knowledge to the most: 1, 3 or 7 days; rounded or exact; without or with dates."""
    targets = sample_people(np.arange(release.people), MAX_TARGETS, seed)
    draws = max(TRIALS // len(targets), 1)
    trials = {
        label: (draw_trials(release, targets, days, draws, consecutive=run, seed=seed), run)
        for label, days, run in _runs()
    }
    hits: Hits = {}
    for precision, treat in ("rounded", as_posted), ("exact", replace):  # one at a time, to spare memory
        matcher = DayMatcher(treat(release))
        tasks = {
            f"{label}, {precision}, {'with' if dated else 'without'} dates": partial(
                _hits, matcher, *own, dated
            )
            for label, own in trials.items()
            for dated in (False, True)
        }
        hits |= zip(tasks, run_all("", list(tasks.values()), jobs, None), strict=True)
        del matcher, tasks
    return dict(sorted(hits.items(), key=lambda item: list(trials).index(item[0].split(", ")[0])))


def _hits(matcher: DayMatcher, trials: Trials, consecutive: bool, dated: bool) -> Floats:
    people = matcher.release.people
    won = credit(matcher.rank(matcher.release, trials, dated=dated, consecutive=consecutive))
    tries = np.bincount(trials.owner, minlength=people)
    return np.bincount(trials.owner, won, people) / np.where(tries > 0, tries, np.nan)


def learn(release: Samples, values: Ints, seed: int) -> tuple[Floats, Floats]:
    """Knowing the `MOST`, each person's chance of being matched, and of the match sharing their value."""
    targets = sample_people(np.flatnonzero(values >= 0), MAX_TARGETS, seed)
    right, learnt = np.full((2, release.people), np.nan)
    if len(targets):
        trials = draw_trials(release, targets, 7, 1, consecutive=False, seed=seed)
        ranks = DayMatcher(release).rank(release, trials, dated=True, consecutive=False, values=values)
        right[targets], learnt[targets] = credit(ranks), credit(ranks) * (1 + ranks[:, 2])
    return right, learnt


def took_part(release: Samples) -> Hits:
    return {known: 1 / np.bincount(groups)[groups] for known, groups in look_alikes(release).items()}


def _runs() -> Iterator[tuple[str, int, bool]]:
    yield "1 day", 1, True
    for days in (3, 7):
        yield f"{days} scattered days", days, False
        yield f"{days} consecutive days", days, True
