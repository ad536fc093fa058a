"""The risk left in protected recordings, to an attacker who holds clean ones and knows the recipe."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from wearaudit.attacks.registry import ATTACKS
from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Recording
from wearaudit.data.results import Attempt
from wearaudit.data.study import DAY, MINUTE
from wearaudit.protections.base import system_random
from wearaudit.protections.signals import Placed, Signals, Summarise
from wearaudit.protections.summaries import time_span
from wearaudit.risk.estimates import MATCHED, estimate
from wearaudit.risk.linking import ALL, Amount, link
from wearaudit.risk.ranks import match_one_to_one
from wearaudit.samples.episodes import SECONDS, Cut, cut_signals, episode_track
from wearaudit.samples.splits import NIGHT, sessions
from wearaudit.workflows.protect.subject import Attempts, Steps

DRAWS = 10  # of noisy summaries, over which the final figures are averaged

Piece = tuple[Recording, str, dict[int, Cut]]  # the side that it is on, and its episodes of each length


def protected(signals: Signals, steps: Steps) -> Signals:
    """The recipe applied with the system's randomness."""
    rng = system_random()
    signals = reduce(lambda signals, step: step.apply(signals, rng), steps, signals)
    return {name: signal for name, signal in signals.items() if np.isfinite(signal.values).any()}


def window(steps: Steps) -> int:
    """The seconds that each released value summarises; 0 for raw signals."""
    return max((MINUTE * step.minutes for step in steps if isinstance(step, Summarise)), default=0)


class SignalRisk:
    def __init__(
        self,
        placed: list[Placed],
        steps: Steps,
        source: Callable[[Recording, Steps], tuple[Signals, Steps]],
        seed: int,
        *,
        thorough: bool,
    ) -> None:
        self.placed, self.steps, self.source, self.seed, self.thorough = placed, steps, source, seed, thorough
        # Several summaries in a row show how a person varies, which one alone does not.
        self.lengths = (window(steps), 5 * window(steps)) if window(steps) else (SECONDS,)

    def attempts(self, channels: dict[Recording, tuple[str, ...]]) -> Attempts:
        """`channels` are those that the release holds of each recording."""
        noisy = window(self.steps) and any(step.attacker == "imitates" for step in self.steps)
        hits: dict[tuple[str, str, str, int], list[Floats]] = defaultdict(list)
        for _ in range(DRAWS if self.thorough and noisy else 1):
            for split, pieces in ("halves", self._halves), ("days", self._days):
                if split == "halves" or self.thorough:
                    for attack, known, people, shares in self._link(list(pieces())):
                        hits[attack, split, known, people].append(shares)
        found: Attempts = defaultdict(list)
        for (attack, split, known, people), draws in hits.items():
            shares = np.mean([draw for draw in draws if len(draw) == len(draws[0])], axis=0)
            if not np.isnan(shares).all():
                rate = estimate(shares, people, matched=known == MATCHED)
                attempt = Attempt(attack=attack, split=split, known=known, resolution="episode", **rate)
                found["everyone" if known == MATCHED else "other-days"].append(attempt)
        return found | {"took-part": [self._took_part(channels)]}

    def _pieces(
        self, recording: Recording, signals: Signals, steps: Steps, *, released: bool
    ) -> Iterator[Piece]:
        """An unaware attacker only brings their data into the release's form; an adapted one does it all."""
        plain = tuple(step for step in steps if step.attacker == "repeats")
        sides = (
            {"release": steps}
            if released
            else {"unaware": plain} | ({"adapted": steps} if plain != steps else {})
        )
        for side, own in sides.items():
            treated = protected(signals, own)
            yield recording, side, {seconds: cut_signals(treated, seconds) for seconds in self.lengths}

    def _halves(self) -> Iterator[Piece]:
        for place in self.placed:
            signals, steps = self.source(place.recording, self.steps)
            if signals:
                start, stop = time_span(signals)
                middle = (start + stop) / 2
                for first, last, released in (
                    (start, middle, True),
                    (middle + min(MINUTE, (stop - start) / 10), stop, False),
                ):
                    part = {name: signal.between(first, last) for name, signal in signals.items()}
                    yield from self._pieces(
                        place.recording,
                        {n: s for n, s in part.items() if len(s.values)},
                        steps,
                        released=released,
                    )

    def _days(self) -> Iterator[Piece]:
        """The recordings of each person's earlier days are released, and those of the later days known."""
        by_person: dict[str, list[Recording]] = defaultdict(list)
        for place in self.placed:
            by_person[place.recording.person].append(place.recording)
        if all(own[-1].start - own[0].start <= NIGHT for own in by_person.values()):
            return
        for own in by_person.values():
            dates = [(recording.start + recording.utc_offset) // DAY for recording in own]
            last = sorted(set(dates))[max(len(set(dates)) // 2, 1) - 1]
            latest = max(recording.start for recording, date in zip(own, dates, strict=True) if date <= last)
            for recording, date in zip(own, dates, strict=True):
                if date <= last or recording.start > latest + NIGHT:
                    yield from self._pieces(
                        recording, *self.source(recording, self.steps), released=date <= last
                    )

    def _link(self, pieces: list[Piece]) -> Iterator[tuple[str, str, int, Floats]]:
        attack = "sensors" if self.thorough else "linear"
        for seconds in self.lengths:
            labelled = [replace(recording, session=side) for recording, side, _ in pieces]
            track, _ = episode_track(labelled, [cuts[seconds] for *_, cuts in pieces], seconds, copies=True)
            if not track:
                continue
            side = np.array(track.sessions)
            amounts = [ALL, *[Amount("1 minute", MINUTE // seconds)] * (seconds <= MINUTE)]
            scorer = None
            for attacker in sorted(set(track.sessions) - {"release"}):
                split = sessions(track.samples, side == "release", side == attacker)
                split = split.of_people(np.flatnonzero(split.release.counts))
                if split.release.people < 2 or not len(split.known):
                    continue
                scorer = scorer or ATTACKS[attack].fit(split.release, seed=self.seed)
                linked = link(lambda release, seed, fitted=scorer: fitted, split, amounts, self.seed)
                name = (
                    f"{attack}{f' on {seconds // MINUTE} minutes' * (seconds != self.lengths[0])}, {attacker}"
                )
                yield from ((name, amount.label, linked.people, linked.hits(amount)) for amount in amounts)
                yield name, MATCHED, linked.people, match_one_to_one(linked.totals, linked.targets, self.seed)

    def _took_part(self, channels: dict[Recording, tuple[str, ...]]) -> Attempt:
        """Staff know on which days, as the release gives them, each person took part, and with which channels."""
        days: dict[str, list[float]] = defaultdict(list)
        held: dict[str, frozenset[str]] = defaultdict(frozenset)
        for place in self.placed:
            recording = place.recording
            days[recording.person].append((recording.start + (place.shift or recording.utc_offset)) // DAY)
            held[recording.person] |= set(channels[recording])
        described = [(min(own), max(own), held[person]) for person, own in days.items()]
        alike = Counter(described)
        rate = estimate(np.array([1 / alike[description] for description in described]), len(described))
        return Attempt(
            attack="calendar, adapted", known="start date, length and measures", resolution="episode", **rate
        )
