"""Releases of parts of the original, and what attackers make of those parts, as samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from wearaudit.data.errors import InputError, NotMeasuredError
from wearaudit.data.release import Release
from wearaudit.data.samples import Sampled, Track
from wearaudit.data.study import Study
from wearaudit.samples.releases import Summaries, in_owners_order, sample_beside
from wearaudit.scenarios.options import Options
from wearaudit.scenarios.pairing import Attacker


class Remake(Protocol):
    def __call__(self, part: Track, /, *, written: bool) -> Release:
        """Make the release anew from this part of the original and, if `written`, read it back from files."""


# What attackers make of a part of the original, where that is not the part as it is.
Imitate = Callable[[Track], dict[Attacker, Study]]


@dataclass(frozen=True)
class Sampler:
    """Makes and samples releases of parts of the original. It holds no key, so it may be sent to a cluster."""

    original: Sampled
    episode_lengths: tuple[int, ...]
    options: Options
    remake: Remake | None
    imitate: Imitate | None
    summaries: Summaries

    def source(self, track: Track) -> Track:
        """The original's track that a release's `track` is made from."""
        alike = [source for source in self.original.tracks if source.signals == track.signals]
        return matching(alike, track) or alike[0]

    def sampled(self, release: Release, part: Track | None) -> tuple[Sampled, dict[str, str]]:
        """A release's records, and each one's owner."""
        study, owners = in_owners_order(release)
        twins = self.original.twins
        return self._beside(study, part), {
            record: twins.get(owner, owner) for record, owner in owners.items()
        }

    def remade(self, part: Track, *, written: bool) -> tuple[Sampled, dict[str, str]]:
        assert self.remake is not None
        try:
            release = self.remake(part, written=written)
        except InputError as error:
            raise NotMeasuredError(f"no release could be made of part of the study: {error}") from error
        return self.sampled(release, part)

    def known(self, part: Track, whole: Sampled | None = None) -> dict[Attacker, Sampled]:
        """What each attacker holds, given a `part` of the original or of another study, the `whole`."""
        tracks = [part]
        if part.signals and len(self.episode_lengths) > 1:  # a release of summaries
            tracks = self._beside(self.summaries.study(part, self.episode_lengths[0]), part).tracks
        views: dict[Attacker, Sampled] = {None: Sampled(tracks, (whole or self.original).attributes)}
        if self.imitate:
            views |= {attacker: self._beside(study, part) for attacker, study in self.imitate(part).items()}
        return views

    def _beside(self, study: Study, part: Track | None) -> Sampled:
        source = part if part and part.signals else None
        return sample_beside(study, source, self.episode_lengths, self.options.jobs)


def matching(tracks: list[Track], track: Track) -> Track | None:
    return next((other for other in tracks if (other.kind, other.step) == (track.kind, track.step)), None)
