"""`known-days`: the attacker holds a few of the very days that the release was made from, as from social posts."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from wearaudit.attacks.known_days import DayMatcher, Trials, as_posted, draw_trials
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.results import Attempt, Skipped
from wearaudit.data.samples import Samples
from wearaudit.parallel import Progress, Workers, run_all
from wearaudit.risk.linking import MAX_TARGETS, sample_people
from wearaudit.risk.ranks import credit
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.pairing import Pairing

TRIALS = 2_000  # for each kind of knowledge, shared among the targets
MOST = "7 scattered days, exact, with dates"
ANY_PIECE = "it is for tables, and whoever holds a piece of the very recording can find that recording"


def measure(case: Case, ledger: Ledger) -> None:
    name, options = "known-days", case.options
    attempts = []
    suited = [whole for whole in case.main_pairings if whole.track.kind == "days"]
    for whole in suited:
        release, owners = whole.track.samples, whole.owners
        tasks = {
            attacker: partial(
                known_days,
                release,
                known.track.samples,
                owners.among(known.track.ids),
                options.seed,
                options.jobs,
                ledger.progress,
            )
            for attacker, known in whole.known.items()
        }
        for attacker, found in ledger.run(f"Trying {name}", [name], tasks, in_turn=True).items():
            for knowledge, by_record in found.items():
                hits = owners.hits(np.arange(release.people), by_record)
                rate = owners.estimate(hits)
                attempts.append(
                    Attempt(attack="nearest", attacker=attacker, known=knowledge, resolution="day", **rate)
                )
                ledger.expose(name, owners.people, hits)
    ledger.conclude(name, attempts, ANY_PIECE)
    if attempts and len(suited) < len(case.main_pairings):
        ledger.skipped.append(Skipped(name, "not applicable", ANY_PIECE, "known-days on the recordings"))


def known_days(
    release: Samples,
    known: Samples,
    owner: Ints,
    seed: int,
    jobs: Workers = 1,
    progress: Progress | None = None,
) -> dict[str, Floats]:
    """Each record's hits, from the least knowledge to the most: 1, 3 or 7 days; rounded or exact; dated or not.

    Record r is that of person `owner[r]` of those `known`.
    """
    targets = sample_people(np.unique(owner[owner >= 0]), MAX_TARGETS, seed)
    draws = max(TRIALS // len(targets), 1)
    trials = {
        label: (draw_trials(known, targets, days, draws, consecutive=run, seed=seed).for_records(owner), run)
        for label, days, run in _runs()
    }
    hits: dict[str, Floats] = {}
    for precision in "rounded", "exact":  # one at a time, to spare memory
        searched, held = release, known
        if precision == "rounded":
            held = as_posted(known, like=known)
            searched = held if release is known else as_posted(release, like=known)
        matcher = DayMatcher(searched)
        tasks = {
            f"{label}, {precision}, {'with' if dated else 'without'} dates": partial(
                _hits, matcher, held, *drawn, dated
            )
            for label, drawn in trials.items()
            for dated in (False, True)
        }
        found = run_all(f"Trying known-days, {precision}", list(tasks.values()), jobs, progress)
        hits |= zip(tasks, found, strict=True)
        del matcher, tasks, searched, held
    return dict(sorted(hits.items(), key=lambda item: list(trials).index(item[0].split(", ")[0])))


def learn(whole: Pairing, classes: Ints, seed: int) -> tuple[Floats, Floats]:
    """Knowing the `MOST`, each record's chance of being matched, and of the match sharing its class."""
    release, known = whole.track.samples, list(whole.known.values())[-1].track
    owner = np.where(classes >= 0, whole.owners.among(known.ids), -1)
    targets = sample_people(np.unique(owner[owner >= 0]), MAX_TARGETS, seed)
    right, learnt = np.full((2, release.people), np.nan)
    if len(targets):
        trials = draw_trials(known.samples, targets, 7, 1, consecutive=False, seed=seed).for_records(owner)
        ranks = DayMatcher(release).rank(known.samples, trials, dated=True, consecutive=False, values=classes)
        right[trials.owner], learnt[trials.owner] = credit(ranks), credit(ranks) * (1 + ranks[:, 2])
    return right, learnt


def _hits(matcher: DayMatcher, known: Samples, trials: Trials, consecutive: bool, dated: bool) -> Floats:
    records = matcher.release.people
    won = credit(matcher.rank(known, trials, dated=dated, consecutive=consecutive))
    tries = np.bincount(trials.owner, minlength=records)
    return np.bincount(trials.owner, won, records) / np.where(tries > 0, tries, np.nan)


def _runs() -> Iterator[tuple[str, int, bool]]:
    yield "1 day", 1, True
    for days in (3, 7):
        yield f"{days} scattered days", days, False
        yield f"{days} consecutive days", days, True
