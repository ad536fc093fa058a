"""Recordings as the summaries by the minute that analysts take from them, and a release's laid over the original's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.study import MINUTE
from wearaudit.signals.screening import screen
from wearaudit.signals.summaries import summarise, time_span
from wearaudit.utility.frames import Frames
from wearaudit.utility.matching import letters

SESSION = "session"
RAW_RATE = 0.5  # Hz; what is slower is a summary already, and screening would take it for a stuck sensor


@dataclass(frozen=True)
class Minutes:
    """One recording's summaries over its `span`, and the `rates` of the channels that they came from.

    `from_intervals` is heart-rate variability by the device's own beat intervals, where there is a pulse wave too.
    A release's summaries that could be placed are also in `aligned`, on the minutes of each original that they
    overlap, with the seconds by which the two start apart.
    """

    person: str
    session: str
    span: tuple[float, float]
    values: dict[str, Floats]
    rates: dict[str, float]
    from_intervals: Floats | None = None
    aligned: dict[int, tuple[float, dict[str, Floats]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Placement:
    """The original's recording number `place` lies over `span` on a release's clock."""

    place: int
    span: tuple[float, float]


def minutes_of(recording: Recording, placements: Sequence[Placement] = ()) -> Minutes:
    signals = recording.load()
    rates = {name: signal.rate for name, signal in signals.items() if np.isfinite(signal.values).any()}
    if any(rate >= RAW_RATE for rate in rates.values()):
        signals = screen(signals)[0]
    if not signals:
        return Minutes(recording.person, recording.session, (0, 0), {}, rates)
    start, stop = span = time_span(signals)
    # A person's sessions can each have a shift of their own. The right one makes the two start together.
    nearest_last = sorted(placements, key=lambda one: -abs(one.span[0] - start))
    overlapped = {
        one.place: one.span for one in nearest_last if min(stop, one.span[1]) > max(start, one.span[0])
    }
    aligned = {place: (abs(over[0] - start), _summaries(signals, over)) for place, over in overlapped.items()}
    # A lone original's minutes serve as the release's own, which spares summarising it twice.
    values = next(iter(aligned.values()))[1] if len(aligned) == 1 else _summaries(signals, span)
    from_intervals = None
    if "ibi" in signals and "ppg" in signals:
        from_intervals = _summaries({"ibi": signals["ibi"]}, span).get("hrv")
    return Minutes(recording.person, recording.session, span, values, rates, from_intervals, aligned)


def placements(original: Sequence[Minutes], key: pl.DataFrame | None) -> dict[str, list[Placement]]:
    """For each pseudonym, where its person's recordings could lie after each of its shifts."""
    found: dict[str, list[Placement]] = defaultdict(list)
    if key is None:
        return found
    places = defaultdict(list)
    for place, minutes in enumerate(original):
        places[minutes.person].append(place)
    moved = pl.col("seconds_moved").cast(pl.Float64) if "seconds_moved" in key else pl.lit(0.0)
    for pseudonym, person, shift in (
        key.select("pseudonym", "person", moved).drop_nulls().unique().sort(pl.all()).rows()
    ):
        for place in places[person]:
            start, stop = original[place].span
            found[pseudonym].append(Placement(place, (start + shift, stop + shift)))
    return found


def laid_over(release: Sequence[Minutes]) -> dict[int, dict[str, Floats]]:
    """The released summaries for each original that has any. Where two overlap it, the nearer start wins."""
    pieces = [(apart, place, values) for one in release for place, (apart, values) in one.aligned.items()]
    found: dict[int, dict[str, Floats]] = defaultdict(dict)
    for _, place, values in sorted(pieces, key=lambda piece: piece[0]):
        for name, new in values.items():
            old = found[place].get(name, new)
            found[place][name] = np.where(np.isnan(old), new, old)
    return dict(found)


def minute_frames(recordings: Sequence[Minutes], sessions: Iterable[str]) -> Frames:
    """With a minute in the place of each day. Sessions are spelled as in `sessions`, where they are among them."""
    spellings = {letters(session): session for session in sessions}
    ids = sorted({recording.person for recording in recordings})
    places = {person: place for place, person in enumerate(ids)}
    parts = [pl.DataFrame(schema={"person": pl.Int64, "time": pl.Int64, SESSION: pl.String})]
    for recording in recordings:
        if recording.values:
            columns = pl.DataFrame(recording.values, nan_to_null=True).cast(pl.Float64)
            parts.append(
                columns.drop("person", "time", strict=False).with_columns(
                    pl.lit(spellings.get(letters(recording.session)) or None, pl.String).alias(SESSION),
                    person=pl.lit(places[recording.person], pl.Int64),
                    time=int(recording.span[0] // MINUTE) + pl.int_range(pl.len()),
                )
            )
    minutes = pl.concat(parts, how="diagonal").sort("person", "time")
    people = pl.DataFrame({"person": np.arange(len(ids))})
    return Frames(ids, minutes, minutes.select("person", "time").clear(), people)


def _summaries(signals: dict[str, Signal], span: tuple[float, float]) -> dict[str, Floats]:
    return {name: signal.values for name, signal in summarise(signals, MINUTE, span).items()}
