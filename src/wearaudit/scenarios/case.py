"""What the evaluator is given: a release, what the attacker knows and, if there is one, a key.

It is never told how the release was made. At most it can ask for the same to be done to part of the study.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from wearaudit.attacks.copies import find_copies
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.outline import outline
from wearaudit.data.release import Release
from wearaudit.data.samples import Feature, Sampled, Samples, Track
from wearaudit.samples.dividing import divide, part_of
from wearaudit.samples.releases import Summaries, episode_lengths
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.pairing import Attacker, Owners, PairedSide, Pairing
from wearaudit.scenarios.sampler import Imitate, Remake, Sampler, matching


@dataclass(frozen=True)
class Case:
    """Without a `release`, the study is its own. `outsiders` are like its people, and had no part in the release."""

    original: Sampled
    options: Options
    release: Release | None = None
    remake: Remake | None = None
    imitate: Imitate | None = None
    outsiders: Sampled | None = None
    summaries: Summaries = field(default_factory=Summaries)
    _sampled: tuple[Sampled, dict[str, str] | None] | None = field(default=None, repr=False)
    _rehearsed: dict[tuple[str, float, str, int], "_Rehearsal"] = field(default_factory=dict, repr=False)

    def without_tables(self) -> "Case":
        """The same case, with the release's samples and only an outline of its tables, which can then be let go."""
        assert self.release is not None
        release = replace(self.release, study=outline(self.release.study))
        return replace(self, release=release, _sampled=self._released)

    @cached_property
    def sampler(self) -> Sampler:
        lengths: tuple[int, ...] = ()
        if self.release and self.release.study.recordings and self._episodes:
            lengths = episode_lengths(self.release.study, self._episodes)
        return Sampler(self.original, lengths, self.options, self.remake, self.imitate, self.summaries)

    @property
    def released(self) -> Sampled:
        """All that the release holds, whether or not the attacker can compare it."""
        return self._released[0]

    @cached_property
    def owners(self) -> dict[str, str] | None:
        """Each record's owner, by the key or as a copy of them. None if the study is its own release."""
        by_key = self._released[1]
        if by_key and "copies" in self.options.scenarios:
            return by_key | self.copies
        return by_key

    @cached_property
    def copies(self) -> dict[str, str]:
        """The records that copy a real person, and whom. Sensitive columns are tested too."""
        found: dict[str, str] = {}
        for track in self.released.tracks:
            for known in self.known(track).values():
                if (real := matching(known.tracks, track)) and (features := plain_features(real, track)):
                    person = find_copies(track.samples, real.samples, features)
                    found |= {track.ids[r]: real.ids[person[r]] for r in np.flatnonzero(person >= 0)}
        return found

    @cached_property
    def pairings(self) -> list[Pairing]:
        """Each track of the release that the attacker can compare with their own data."""
        pairings = []
        for track in self.released.tracks:
            known = self.known(track)
            if usable := next(filter(None, (matching(view.tracks, track) for view in known.values())), None):
                held = set(track.samples.features)
                features = tuple(
                    feature
                    for feature in usable.samples.features
                    if feature in held and not set(feature.columns) & set(self.options.sensitive)
                )
                if track.kind == "days" or any(feature.columns for feature in features):
                    pairings.append(self._pair(self.released, self.owners, known, track, features))
        return pairings

    @property
    def main_pairings(self) -> list[Pairing]:
        """The days, and the shortest episodes."""
        kinds = ("days", "episodes")
        main = (next((p for p in self.pairings if p.track.kind == kind), None) for kind in kinds)
        return [pairing for pairing in main if pairing and len(pairing.track.ids) > 1]

    def rehearsal(self, whole: Pairing, split: str, last: int = 0) -> Pairing:
        """A release of the earlier part of the study, beside the later part, which the attacker knows."""
        source = self.sampler.source(whole.track)
        if self.release is None:
            source = whole.track
        key = source.kind, source.step, split, last
        rehearsed = self._rehearsed.get(key) or self._rehearse(source, whole.track, split, last)
        if self.remake:  # only then is it slow to do again
            self._rehearsed[key] = rehearsed
        released, owners, known = rehearsed
        if not (track := matching(released.tracks, whole.track)):
            raise NotApplicableError("the earlier part is too short to be put into the release's form")
        pairing = self._pair(released, owners, known, track, whole.track.samples.features)
        if not pairing.known:
            raise NotApplicableError("the later part is too short to be put into the release's form")
        return replace(pairing, split_name=split)

    def _rehearse(self, source: Track, track: Track, split: str, last: int) -> "_Rehearsal":
        options = self.options

        def parts(track: Track) -> tuple[Track, Track]:
            divided, ids = divide(track, split, options.seed, sessions=options.sessions, last=last)
            return part_of(track, divided.release, ids), part_of(track, divided.known, ids)

        earlier, later = parts(source)
        known = self.sampler.known(later)
        if self.remake:
            return *self.sampler.remade(earlier, written=True), known
        if self.release:  # someone else's cannot be made again, so its own earlier part stands in
            earlier = parts(track)[0]
        return Sampled([earlier], self.released.attributes), self.owners, known

    def _pair(
        self,
        released: Sampled,
        owners: dict[str, str] | None,
        known: dict[Attacker, Sampled],
        track: Track,
        features: tuple[Feature, ...],
    ) -> Pairing:
        def side(track: Track, whole: Sampled) -> PairedSide:
            attributes = whole.attributes
            if attributes is not None:
                attributes = attributes.drop(self.options.sensitive, strict=False)
            return PairedSide(replace(track, samples=track.samples.with_features(features)), attributes)

        sides = {
            attacker: side(found, view)
            for attacker, view in known.items()
            if (found := matching(view.tracks, track))
        }
        return Pairing(side(track, released), Owners.of(track.ids, owners), sides)

    def known(self, track: Track) -> dict[Attacker, Sampled]:
        """What each attacker holds of the whole of what a release's `track` is made from."""
        if not any(source.signals == track.signals for source in self.original.tracks):
            return {}
        source = self.sampler.source(track)
        key = source.kind, source.step
        if key not in self._wholes:
            self._wholes[key] = self.sampler.known(source)
        return self._wholes[key]

    @cached_property
    def _wholes(self) -> dict[tuple[str, float], dict[Attacker, Sampled]]:
        return {}

    @cached_property
    def _released(self) -> tuple[Sampled, dict[str, str] | None]:
        if self.release is None:
            return self.original, None
        return self._sampled or self.sampler.sampled(self.release, self._episodes)

    @property
    def _episodes(self) -> Track | None:
        return next((track for track in self.original.tracks if track.kind == "episodes"), None)


_Rehearsal = tuple[Sampled, dict[str, str] | None, dict[Attacker, Sampled]]


def plain_features(real: Track, released: Track) -> tuple[Feature, ...]:
    """The features that both have and that are values in their own right: of an episode, each channel's level."""
    held = set(released.samples.features)
    return tuple(f for f in series_features(real.samples) if f in held and not f.detail)


def series_features(samples: Samples) -> tuple[Feature, ...]:
    """All the features of a table's samples, and the few of an episode's hundreds that make a plain series."""
    if samples.recording is None:
        return samples.features
    return tuple(f for f in samples.features if f.name.partition(": ")[2].startswith(("level", "power")))
