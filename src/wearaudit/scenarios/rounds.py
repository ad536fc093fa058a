"""Participants and outsiders, scored against releases. `membership` and `inference` share these rounds.

Outsiders are given, or are made by leaving a fifth of the people out: of a release that is made again or,
where there is a key, of the release itself. The scores of all rounds are pooled.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.errors import NotMeasuredError
from wearaudit.data.samples import Sampled, Track
from wearaudit.risk.linking import sample_people
from wearaudit.risk.membership import accusations
from wearaudit.samples.dividing import divide, part_of
from wearaudit.scenarios.case import Case
from wearaudit.scenarios.knowledge import Key, Knowledge, Scores, known_to
from wearaudit.scenarios.ledger import Ledger
from wearaudit.scenarios.pairing import Pairing, shared_attributes
from wearaudit.scenarios.sampler import Sampler, matching

FOLDS = 5
# With no leak, 40 pooled rounds pass a limit of 9% in 19 of 20 studies of 35 people. Larger studies need fewer.
MAX_ROUNDS, OUTSIDER_SCORES = 40, 560
MAX_PEOPLE = 1_500  # who are scored
# A round's release is of these people and others, up to so many. In a smaller crowd each stands out more, so
# this can only raise the figure, and bounds the time and memory of a round.
MAX_RELEASED = 5_000
SURE = 1e-4  # the chance of stopping early in error, for each attack
FEWEST_OUTSIDERS = 2  # each is compared with the others
GIVEN, LEFT_OUT, REMADE = "outsiders given", "records left out", "release remade"
MARK = "\t"  # before the id of an outsider who is given, since another study may use the same ids

Round = Callable[[], dict[Key, Scores]]  # makes one release, and scores everyone against it


class Pooled:
    """For each attack and kind of knowledge, the scores of all rounds."""

    def __init__(self) -> None:
        self._rounds: dict[Key, list[Scores]] = {}

    def add(self, scored: dict[Key, Scores]) -> None:
        for key, scores in scored.items():
            self._rounds.setdefault(key, []).append(scores)

    def scores(self, *, guesses: bool = False) -> Iterator[tuple[Key, tuple[Ints, Bools, Floats]]]:
        """Who was scored, whether they were inside, and their scores: of accusing them, or else of `guesses`."""
        for key, rounds in self._rounds.items():
            if guesses == (key.column is not None):
                person, inside, score = map(np.concatenate, zip(*rounds, strict=True))
                if inside.any() and not inside.all():
                    yield key, (person, inside, score)

    def exceeds(self, max_risk: float, seed: int) -> bool:
        """Whether more rounds could not bring the rate within the limit."""
        high = (
            scores for _, scores in self.scores() if accusations(*scores, seed, resamples=1).rate > max_risk
        )
        return any(accusations(*scores, seed).low(SURE) > max_risk for scores in high)


def pooled_rounds(case: Case, ledger: Ledger) -> Pooled:
    """All the rounds that the case allows, made when a scenario first asks."""
    if ledger.pooled is not None:
        return ledger.pooled
    pooled = ledger.pooled = Pooled()
    options = case.options

    def play(rounds: list[Round]) -> bool:
        """Whether that settles it. Stopping early at a high figure can only raise it."""
        for batch in rounds[:FOLDS], rounds[FOLDS:]:
            tasks = dict(enumerate(batch))
            for scored in ledger.run("Trying membership", ["membership"], tasks).values():
                pooled.add(scored)
            if batch and pooled.exceeds(options.max_risk, options.seed):
                return True
        return False

    for whole in case.main_pairings:
        with ledger.trying(["membership"]):
            if case.outsiders:
                play([_with_outsiders(case, whole)])
            # Their influence stays in any fitted model, so this can raise the figure, and never shows safety.
            if case.owners and len(whole.owners.people) >= FOLDS and play(_leaving_out(case, whole)):
                continue
            if case.remake and not play(_remaking(case, whole)) and not options.quick:
                play(_from_another_time(case, whole))
    return pooled


def _with_outsiders(case: Case, whole: Pairing) -> Round:
    assert case.outsiders is not None
    sampler = case.sampler
    source = sampler.source(whole.track)
    theirs = next((track for track in case.outsiders.tracks if track.kind == source.kind), None)
    if theirs is None or len(theirs.ids) < FEWEST_OUTSIDERS:
        raise NotMeasuredError(f"it needs {FEWEST_OUTSIDERS} outsiders with data by {source.resolution}")
    participants, outsiders = (_some(track.ids, case.options.seed) for track in (source, theirs))
    views = case.known(whole.track)
    outside = sampler.known(theirs, case.outsiders)
    joined = {attacker: _joined(views[attacker], outside[attacker], whole.track) for attacker in outside}
    outsiders = [MARK + person for person in outsiders]
    truth = _joined(case.original, case.outsiders, source)
    knowledge = known_to(joined, None, whole, truth, [*participants, *outsiders], case.options, GIVEN)
    return partial(_score, knowledge, case.released, whole.track, outsiders, 0)


def _leaving_out(case: Case, whole: Pairing) -> list[Round]:
    crowd = _some(whole.owners.people, case.options.seed, MAX_RELEASED)
    people = _some(crowd, case.options.seed)
    views = case.known(whole.track)
    knowledge = known_to(views, None, whole, case.original, people, case.options, LEFT_OUT)
    track = matching(case.released.tracks, whole.track)
    assert track is not None
    in_crowd = (whole.owners.among(crowd) >= 0) | (whole.owners.person < 0)
    rounds: list[Round] = []
    for number, outsiders in enumerate(
        _fifths(people, _rounds(people, fewer=case.options.quick), case.options.seed)
    ):
        kept = np.flatnonzero(in_crowd & (whole.owners.among(outsiders) < 0))
        released = partial(_of_records, track, case.released, kept)
        rounds.append(partial(_score_made, knowledge, released, whole.track, outsiders, number))
    return rounds


def _remaking(case: Case, whole: Pairing) -> list[Round]:
    source = _crowd(case, whole)
    people = _some(source.ids, case.options.seed)
    knowledge = known_to(case.sampler.known(source), None, whole, case.original, people, case.options, REMADE)
    return _remade_rounds(case, whole, source, knowledge, people, _rounds(people, fewer=case.options.quick))


def _from_another_time(case: Case, whole: Pairing) -> list[Round]:
    sampler, options = case.sampler, case.options
    source = _crowd(case, whole)
    divided, ids = divide(source, "halves", options.seed)
    earlier, later = part_of(source, divided.release, ids), part_of(source, divided.known, ids)
    people = _some(earlier.ids, options.seed)
    knowledge = known_to(
        sampler.known(earlier), sampler.known(later), whole, case.original, people, options, REMADE
    )
    return _remade_rounds(case, whole, earlier, knowledge, people, _rounds(people, fewer=True))


def _remade_rounds(
    case: Case, whole: Pairing, part: Track, knowledge: list[Knowledge], people: list[str], count: int
) -> list[Round]:
    return [
        partial(
            _score_made,
            knowledge,
            partial(_without, case.sampler, part, outsiders),
            whole.track,
            outsiders,
            n,
        )
        for n, outsiders in enumerate(_fifths(people, count, case.options.seed))
    ]


def _rounds(people: list[str], *, fewer: bool) -> int:
    scores = OUTSIDER_SCORES / 2 if fewer else OUTSIDER_SCORES
    return min(math.ceil(scores * FOLDS / len(people)), MAX_ROUNDS)


def _crowd(case: Case, whole: Pairing) -> Track:
    """The part of the original that releases are made of again."""
    source = case.sampler.source(whole.track)
    return source.of_ids(_some(source.ids, case.options.seed, MAX_RELEASED))


def _some(ids: list[str], seed: int, most: int = MAX_PEOPLE) -> list[str]:
    return [ids[p] for p in sample_people(np.arange(len(ids)), most, seed)]


def _fifths(people: list[str], rounds: int, seed: int) -> Iterator[list[str]]:
    """Each round's outsiders, such that everyone is one about as often."""
    if len(people) < 2 * FEWEST_OUTSIDERS:
        raise NotMeasuredError(f"it needs {2 * FEWEST_OUTSIDERS} people")
    rng = np.random.default_rng(seed)
    folds = min(FOLDS, len(people) // FEWEST_OUTSIDERS)
    groups = [
        g for _ in range(math.ceil(rounds / folds)) for g in np.array_split(rng.permutation(people), folds)
    ]
    return (group.tolist() for group in groups[:rounds])


def _of_records(track: Track, released: Sampled, kept: Ints) -> Sampled:
    return Sampled([track.of_people(kept)], released.attributes)


def _without(sampler: Sampler, part: Track, outsiders: list[str]) -> Sampled:
    inside = np.flatnonzero(~np.isin(part.ids, outsiders))
    alone = replace(sampler, options=replace(sampler.options, jobs=1))
    return alone.remade(part.of_people(inside), written=False)[0]


def _score_made(
    knowledge: list[Knowledge], make: Callable[[], Sampled], like: Track, outsiders: list[str], number: int
) -> dict[Key, Scores]:
    return _score(knowledge, make(), like, outsiders, number)


def _score(
    knowledge: list[Knowledge], released: Sampled, like: Track, outsiders: list[str], number: int
) -> dict[Key, Scores]:
    if not (track := matching(released.tracks, like)):
        raise NotMeasuredError(f"a release of part of the study has no data by {like.resolution}")
    scored: dict[Key, Scores] = {}
    for known in knowledge:
        scored |= known.score(track, released, outsiders, number)
    return scored


def _joined(study: Sampled, outsiders: Sampled, like: Track) -> Sampled:
    """One track of both, with the outsiders' ids marked."""
    ours, theirs = matching(study.tracks, like), matching(outsiders.tracks, like)
    tracks = []
    if ours and theirs:
        ids = [*ours.ids, *(MARK + person for person in theirs.ids)]
        tracks.append(replace(ours, ids=ids, samples=ours.samples.followed_by(theirs.samples)))
    # An attribute that the outsiders lack would tell them from participants by itself.
    shared = shared_attributes(study.attributes, outsiders.attributes)
    if shared is None or outsiders.attributes is None:
        return Sampled(tracks, None)
    marked = outsiders.attributes.select(shared.columns).with_columns(person=MARK + pl.col("person"))
    return Sampled(tracks, pl.concat([shared, marked]))
