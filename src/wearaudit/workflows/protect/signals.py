"""Making releases of a study's recordings."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Fate
from wearaudit.data.recording import Recording
from wearaudit.data.release import Release
from wearaudit.data.samples import Track
from wearaudit.data.study import MINUTE, Study
from wearaudit.formats.writing import recording_folders
from wearaudit.protections.applying import protected_signals, records_made
from wearaudit.protections.signals import Placed, Signals, SignalStep, Summarise
from wearaudit.protections.treatments import treatment
from wearaudit.samples.episodes import screened
from wearaudit.samples.releases import Summaries
from wearaudit.samples.sessions import public_sessions
from wearaudit.scenarios.pairing import Attacker
from wearaudit.signals.summaries import SUMMARY_UNITS
from wearaudit.workflows.protect.candidates import signal_candidates
from wearaudit.workflows.protect.making import Made, Steps, pseudonyms

SOURCES = {"hr": ("hr", "ppg"), "hrv": ("ppg", "ibi"), "activity": ("acc",), "responses": ("eda",)}


class SignalMaker:
    """Of the recordings behind a study's `episodes`."""

    def __init__(
        self, study: Study, episodes: Track, keep: list[str], drop: list[str], summaries: Summaries
    ) -> None:
        self.episodes, self.keep, self.dropped, self.summaries = episodes, keep, drop, summaries
        self.simulated, self.all_channels = study.simulated, study.channels
        self.channels = [name for name in episodes.columns if name not in drop]
        if not self.channels:
            raise InputError("No channel is left to release. Drop fewer.")
        self.sessions = _released_sessions(episodes)

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        recordings = [place.recording for place in self._placed(self.episodes)]
        return signal_candidates(recordings, self.channels, self.keep, max_risk)

    def check(self, steps: Steps) -> None:
        if not all(isinstance(step, SignalStep) for step in steps):
            raise InputError("The recipe has steps for tables, but it is signals that are being protected.")
        present = set(self.all_channels)
        if any(isinstance(step, Summarise) for step in steps):
            present |= set(SUMMARY_UNITS)
        if unknown := [name for step in steps for name in step.named() if name not in present]:
            raise InputError(
                f"The recipe names {', '.join(unknown)}, but the channels are: {', '.join(sorted(present))}."
            )
        if not any(recording.load() for _, recording in self._treated(steps, self.episodes)):
            raise InputError("The recipe leaves no channel to release.")

    def make(self, steps: Steps, part: Track | None = None) -> Made:
        shifts, treated = zip(*self._treated(steps, part or self.episodes), strict=True)
        people = sorted({recording.person for recording in treated})
        name = dict(zip(people, pseudonyms(len(people), simulated=self.simulated), strict=True))
        recordings = [replace(recording, person=name[recording.person]) for recording in treated]
        key = {
            "pseudonym": [recording.person for recording in recordings],
            "person": [recording.person for recording in treated],
            "recording": [folder.partition("/")[2] for folder in recording_folders(recordings)],
            "seconds_moved": [float(shift) for shift in shifts],
        }
        recordings.sort(key=lambda recording: (recording.person, recording.start))
        return Made(Release(Study((), recordings=tuple(recordings)), pl.DataFrame(key), records_made(steps)))

    def imitate(self, steps: Steps, part: Track) -> dict[Attacker, Study]:
        followed = tuple(step for step in steps if step.attacker != "skips")
        return {"adapted": self.under_true_ids(followed, part)} if followed else {}

    def under_true_ids(self, steps: Steps, part: Track) -> Study:
        recordings = sorted((r for _, r in self._treated(steps, part)), key=lambda r: (r.person, r.start))
        return Study((), recordings=tuple(recordings))

    def fates(self, release: Study, steps: Steps) -> Iterator[Fate]:
        released = set(release.channels)
        summarised = bool(released) and all(
            signal.rate < 0.1 for signal in release.recordings[0].load().values()
        )
        for name in self.all_channels:
            made = [summary for summary in sorted(released) if name in SOURCES.get(summary, (summary,))]
            done = treatment(steps, name, is_channel=True)
            if name in self.dropped:
                yield Fate(name, "withheld by --drop")
            elif summarised and made:
                yield Fate(name, f"released as summaries: {', '.join(made)}", done)
            elif name in released:
                yield Fate(name, "released as a signal", done)
            else:
                yield Fate(
                    name,
                    "withheld by the recipe"
                    if name in self.channels
                    else "withheld: it has no value to audit",
                )

    def _placed(self, part: Track) -> list[Placed]:
        assert part.samples.recording is not None
        placed = []
        for number in np.unique(part.samples.recording):
            recording = replace(part.recordings[number], session=self.sessions[number])
            start, stop = part.spans[number]
            placed.append(Placed(recording, stop - start, recording.utc_offset))
        return placed

    def _treated(self, steps: Steps, part: Track) -> Iterator[tuple[float, Recording]]:
        """Each recording that is released, and the seconds by which it is moved. None is loaded until asked for."""
        placed = self._placed(part)
        for step in steps:
            placed = step.arrange(placed)
        changing = tuple(step for step in steps if step.changes_samples)
        for place in placed:
            recording, shift = place.recording, place.shift
            released = Recording(
                recording.person,
                recording.session,
                recording.start + shift,
                tuple(name for name in recording.channels if name in self.channels),
                partial(self._load, recording, changing, shift, secrets.randbits(128)),
                tuple(tag + shift for tag in recording.tags),
            )
            yield shift, released

    def _load(self, recording: Recording, steps: Steps, shift: float, entropy: int) -> Signals:
        """What is to be changed is screened first. What is not is released as it is, sample for sample."""
        channels = tuple(name for name in recording.channels if name in self.channels)
        if steps and isinstance(steps[0], Summarise):
            signals = self.summaries.of(replace(recording, channels=channels), MINUTE * steps[0].minutes)
            steps = steps[1:]
        else:
            loaded = screened(recording)[0] if steps else recording.load()
            signals = {name: signal for name, signal in loaded.items() if name in channels}
        changed = protected_signals(signals, steps, entropy)
        return {name: replace(signal, start=signal.start + shift) for name, signal in changed.items()}


def _released_sessions(episodes: Track) -> list[str]:
    """Each recording's session. One whose name may not be shown is numbered among its person's others like it."""
    unnamed: dict[str, list[str]] = defaultdict(list)
    sessions = []
    for recording, public in zip(episodes.recordings, public_sessions(episodes), strict=True):
        if public or not recording.session:
            sessions.append(public)
            continue
        if recording.session not in unnamed[recording.person]:
            unnamed[recording.person].append(recording.session)
        sessions.append(f"session-{unnamed[recording.person].index(recording.session) + 1}")
    return sessions
