"""Protecting a study's recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Analysis, Fate
from wearaudit.data.recording import UNITS, Recording
from wearaudit.data.results import Skipped
from wearaudit.data.samples import Track
from wearaudit.data.study import MINUTE, Study
from wearaudit.formats.writing import E4_FILES, write_e4, write_table
from wearaudit.parallel import Progress, run_all
from wearaudit.protections.prediction import Examples, accuracy, prediction_analysis
from wearaudit.protections.signals import Placed, Signals, SignalStep, Summarise
from wearaudit.protections.summaries import compare_summaries, summarise, time_span
from wearaudit.samples.episodes import screened
from wearaudit.workflows.audit.run import ANY_PIECE
from wearaudit.workflows.options import Options
from wearaudit.workflows.protect.candidates import signal_candidates
from wearaudit.workflows.protect.signal_risk import SignalRisk, protected, window
from wearaudit.workflows.protect.subject import Attempts, Steps, Written, pseudonyms
from wearaudit.workflows.tracks import public_sessions

SUMMARIES = {"hr": "beats a minute", "activity": "g", "responses": "skin responses a minute"}
SOURCES = {"hr": ("hr", "ppg"), "activity": ("acc",), "responses": ("eda",)}


class Recordings:
    skipped: Sequence[Skipped] = (Skipped("known-days", "not applicable", ANY_PIECE),)

    def __init__(
        self,
        study: Study,
        track: Track,
        keep: list[str],
        drop: list[str],
        label: str | None,
        options: Options,
        progress: Progress | None,
    ) -> None:
        if label is not None and label.casefold() != "session":
            raise InputError(f"For signals, --label can only be session; got {label!r}.")
        self.study, self.keep, self.dropped, self.label, self.seed = study, keep, drop, label, options.seed
        self.channels = [name for name in track.columns if name not in (*drop, "ibi")]
        if not self.channels:
            raise InputError("No channel is left to release. Drop fewer.")
        # Sessions get names that can be shown, and that are safe as folder names.
        named = zip(track.recordings, public_sessions(track), strict=True)
        self.recordings = [
            replace(r, session=_folder_name(session)) for r, session in named if r.person in track.ids
        ]
        self.people = len(track.ids)
        tasks = [partial(self._minutes, recording) for recording in self.recordings]
        self.minutes = dict(
            zip(self.recordings, run_all("Summarising", tasks, options.jobs, progress), strict=True)
        )

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        return signal_candidates(self.recordings, self.channels, self.keep, max_risk)

    def check(self, steps: Steps) -> None:
        if not all(isinstance(step, SignalStep) for step in steps):
            raise InputError("The recipe has steps for tables, but it is signals that are being protected.")
        present = {*self.study.channels, *(SUMMARIES if window(steps) else ())}
        if unknown := [name for step in steps for name in step.named() if name not in present]:
            raise InputError(
                f"The recipe names {', '.join(unknown)}, but the channels are: {', '.join(sorted(present))}."
            )
        if not self._release(self.recordings[0], steps) and not self._release(self.recordings[-1], steps):
            raise InputError("The recipe leaves no channel to release.")

    def measure(self, steps: Steps, *, thorough: bool) -> tuple[Attempts, tuple[Analysis, ...]]:
        placed = self._arrange(steps)
        released = {
            place.recording: self._kept(place.recording, self._release(place.recording, steps))
            for place in placed
        }
        return self._audit(steps, placed, released, thorough=thorough)

    def write(self, steps: Steps, folder: Path, file_format: str) -> Written:
        placed = self._arrange(steps)
        people = list(dict.fromkeys(place.recording.person for place in placed))
        name_of = dict(zip(people, pseudonyms(len(people), simulated=self.study.simulated), strict=True))
        released, rows, events, key = {}, [], [], []
        parts: Counter[tuple[str, str]] = Counter()
        channels: dict[str, None] = {}
        for place in sorted(
            placed, key=lambda place: (name_of[place.recording.person], place.recording.start + place.shift)
        ):
            recording, name = place.recording, name_of[place.recording.person]
            signals = self._release(recording, steps)
            if not window(steps):
                signals = {channel: signal for channel, signal in signals.items() if channel in E4_FILES}
            released[recording] = self._kept(recording, signals)
            channels |= dict.fromkeys(signals)
            shift = place.shift or recording.utc_offset
            moved = {
                channel: replace(signal, start=signal.start + shift) for channel, signal in signals.items()
            }
            tags = [tag + shift for tag in recording.tags]
            parts[name, recording.session] += 1
            part = "/".join(filter(None, (recording.session, f"part-{parts[name, recording.session]}")))
            key.append((name, recording.person, part, shift))
            if window(steps):
                rows += [_rows(name, recording.session, moved)] if moved else []
                events += [(name, tag, recording.session) for tag in tags]
            elif moved:
                write_e4(moved, tags, folder / name / part)
        if rows:
            write_table(pl.concat(rows, how="diagonal"), folder, "summaries", file_format)
        if events:
            frame = pl.DataFrame(events, ["person", "time", "session"], orient="row")
            write_table(
                frame.with_columns(time=_clock(frame["time"].to_numpy())), folder, "events", file_format
            )
        units = UNITS | SUMMARIES | ({} if window(steps) else {"acc": "1/64 g"})
        columns = [(channel, units.get(channel) or "the source's unit") for channel in channels]
        if rows:
            columns[:0] = [
                ("time", "the start of the period; in the events, when a tag was made"),
                ("session", "its name"),
            ]
        keys = pl.DataFrame(key, ["pseudonym", "person", "recording", "seconds_moved"], orient="row")
        audited = self._audit(steps, placed, released, thorough=True)
        return Written(*audited, keys, columns, list(self._fates(set(channels), steps)), len(people))

    def _signals(self, recording: Recording) -> Signals:
        return {name: signal for name, signal in screened(recording)[0].items() if name in self.channels}

    def _minutes(self, recording: Recording) -> Signals:
        return summarise(self._signals(recording), MINUTE)

    def _source(self, recording: Recording, steps: Steps) -> tuple[Signals, Steps]:
        """Where a recipe begins with summaries by the minute, those that are at hand save reading again."""
        if steps and steps[0] == Summarise():
            return self.minutes[recording], steps[1:]
        return self._signals(recording), steps

    def _release(self, recording: Recording, steps: Steps) -> Signals:
        return protected(*self._source(recording, steps))

    def _kept(self, recording: Recording, signals: Signals) -> Signals:
        """What an analyst would work out from a released recording, on the clean recording's minutes."""
        clean = self.minutes[recording]
        return summarise(signals, MINUTE, time_span(clean)) if clean else {}

    def _arrange(self, steps: Steps) -> list[Placed]:
        placed = [Placed(recording) for recording in self.recordings]
        for step in steps:
            placed = step.arrange(placed)
        return placed

    def _audit(
        self, steps: Steps, placed: list[Placed], released: dict[Recording, Signals], *, thorough: bool
    ) -> tuple[Attempts, tuple[Analysis, ...]]:
        analyses = compare_summaries(
            [(clean, released.get(recording)) for recording, clean in self.minutes.items()]
        )
        if self.label:
            analyses.append(
                prediction_analysis("session", self._clean_accuracy, accuracy(self._folds(released)))
            )
        risk = SignalRisk(placed, steps, self._source, self.seed, thorough=thorough)
        return risk.attempts({recording: tuple(sorted(kept)) for recording, kept in released.items()}), tuple(
            analyses
        )

    @cached_property
    def _clean_accuracy(self) -> tuple[float, float]:
        return accuracy(self._folds(self.minutes))

    def _folds(self, released: dict[Recording, Signals]) -> Iterator[tuple[Examples, Examples]]:
        """Train on the released minutes of two thirds of the people, and test on the clean minutes of the others."""
        people = np.random.default_rng(self.seed).permutation(sorted({r.person for r in self.recordings}))
        sessions = sorted({recording.session for recording in self.recordings})
        names = sorted({name for signals in released.values() for name in signals})

        def examples(source: dict[Recording, Signals], chosen: set[str]) -> Examples:
            points, classes = [np.empty((0, len(names)))], []
            for recording, signals in source.items():
                if recording.person in chosen and signals:
                    gap = np.full(len(next(iter(signals.values())).values), np.nan)
                    points.append(
                        np.array([signals[n].values if n in signals else gap for n in names])
                        .reshape(len(names), len(gap))
                        .T
                    )
                    classes += [sessions.index(recording.session)] * len(gap)
            return np.vstack(points), np.array(classes, int)

        for held in map(set, np.array_split(people, 3)):
            yield examples(released, set(people) - held), examples(self.minutes, held)

    def _fates(self, released: set[str], steps: Steps) -> Iterator[Fate]:
        for name in self.study.channels:
            used = [
                summary for summary, sources in SOURCES.items() if name in sources and summary in released
            ]
            if name in self.dropped:
                yield Fate(name, "withheld by --drop")
            elif name == "ibi":
                yield Fate(name, "withheld: it repeats the pulse wave")
            elif (
                window(steps)
                and (made := dict.fromkeys([*used, *released & {name}]))
                and not (name == "ppg" and "hr" in self.channels)
            ):
                yield Fate(name, f"released as summaries: {', '.join(made)}")
            elif not window(steps) and name not in E4_FILES:
                yield Fate(name, "withheld: the E4's layout has no file for it")
            else:
                yield Fate(name, "released as a signal" if name in released else "withheld by the recipe")
        attributes = self.study.attributes.columns[1:] if self.study.attributes is not None else []
        yield from (
            Fate(name, "withheld: tables are protected in a run of their own")
            for name in (*self.study.columns, *attributes)
        )


def _folder_name(session: str) -> str:
    return "".join(c if c.isalnum() or c in "-_ " else "-" for c in session).strip("- ")[:60]


def _clock(seconds: np.ndarray) -> pl.Series:
    return pl.Series(np.round(seconds).astype("datetime64[s]").astype("datetime64[us]"))


def _rows(person: str, session: str, summaries: Signals) -> pl.DataFrame:
    first = next(iter(summaries.values()))
    time = _clock(first.start + np.arange(len(first.values)) / first.rate)
    values = {name: signal.values.astype(float).round(3) for name, signal in summaries.items()}
    return pl.DataFrame({"person": person, "time": time, "session": session, **values}, nan_to_null=True)
