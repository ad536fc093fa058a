"""Records that overlap in time, counted once."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.study import HOUR, MINUTE
from wearaudit.formats.sheets.sheet import Ints

# Minutes that are resolved at once, so that memory does not grow with the years.
BLOCK = 2**16
_WAKING = 2 * HOUR  # A longer time awake ends a sleep; a shorter one is a break in the night.


def by_minute(records: np.ndarray, preferred: Sequence[int]) -> Iterator[tuple[Ints, Floats]]:
    """The seconds at which minutes begin, and their totals, in blocks.

    A record is spread evenly over its time. Each minute takes the first of the `preferred` sources that covers it.
    """
    span = BLOCK * MINUTE
    first = (records["start"] // span).astype(np.uint16)
    last = (np.maximum(records["end"] - 1, records["start"]) // span).astype(np.uint16)
    for block in range(int(first.min()), int(last.max()) + 1):
        some = _distinct(records[(first <= block) & (last >= block)])
        totals = np.full(BLOCK, np.nan)
        present = set(np.unique(some["source"]).tolist())
        for source in (source for source in reversed(preferred) if source in present):
            amounts, covered = _spread(some[some["source"] == source], block * span)
            totals[covered] = amounts[covered]
        minutes = np.flatnonzero(~np.isnan(totals))
        yield block * span + minutes * MINUTE, totals[minutes]


def _distinct(records: np.ndarray) -> np.ndarray:
    """Restoring a backup can write a record twice."""
    columns = [pl.Series(name, np.ascontiguousarray(records[name])) for name in records.dtype.names or ()]
    return records[pl.DataFrame(columns).to_struct().is_first_distinct().to_numpy()]


def _spread(records: np.ndarray, origin: int) -> tuple[Floats, Bools]:
    start = records["start"].astype(np.int64) - origin
    end = np.maximum(records["end"].astype(np.int64) - origin, start + 1)
    rate = records["value"] / (end - start)
    start, end = np.maximum(start, 0), np.minimum(end, BLOCK * MINUTE)
    first, last = start // MINUTE, (end - 1) // MINUTE

    def tally(minutes: Ints, weights: Floats | None = None) -> Floats:
        return np.bincount(minutes, weights, BLOCK + 1)[:BLOCK].astype(float)

    # Each record counts for whole minutes from its first to its last, less what it lacks of those two.
    amounts = np.cumsum(tally(first, rate) - tally(last + 1, rate)) * MINUTE
    amounts -= tally(first, rate * (start - first * MINUTE)) + tally(last, rate * ((last + 1) * MINUTE - end))
    return amounts.round(9) + 0.0, np.cumsum(tally(first) - tally(last + 1)) > 0


def union(records: np.ndarray, gap: int = 0) -> tuple[Ints, Ints]:
    """The starts and ends of the stretches that the records cover, bridging gaps of up to `gap` seconds."""
    records = records[np.argsort(records["start"])]
    start, reach = records["start"].astype(np.int64), np.maximum.accumulate(records["end"].astype(np.int64))
    new = np.flatnonzero(start[1:] > reach[:-1] + gap)
    return np.append(start[0], start[new + 1]), np.append(reach[new], reach[-1])


def sleep(stages: dict[str, np.ndarray], preferred: Sequence[int]) -> dict[str, tuple[Ints, Floats]]:
    """For each measure of sleep, when each sleep ended and its minutes. Stages lie within the time in bed."""
    _, woke = union(np.concatenate(list(stages.values())), _WAKING)
    asleep = [records for stage, records in stages.items() if stage not in ("bed", "awake")]
    scored = _one_stage_at_a_time({s: r for s, r in stages.items() if s not in ("bed", "asleep")}, preferred)
    named = {f"{stage}_minutes": records for stage, records in scored.items() if len(records)}
    if "bed" in stages:
        named["bed_minutes"] = stages["bed"]
    result = {}
    for name, records in (named | ({"sleep_minutes": np.concatenate(asleep)} if asleep else {})).items():
        start, end = union(records)
        result[name] = woke[np.searchsorted(woke, end)], (end - start) / MINUTE
    return result


def _one_stage_at_a_time(stages: dict[str, np.ndarray], preferred: Sequence[int]) -> dict[str, np.ndarray]:
    """Sources score one night differently, so each moment takes its stage from the first that covers it."""
    if not stages:
        return {}
    everything = np.concatenate(list(stages.values()))
    edges = np.union1d(everything["start"], everything["end"])
    pieces = np.zeros(len(edges) - 1, everything.dtype)
    pieces["start"], pieces["end"] = edges[:-1], edges[1:]
    stage = np.full(len(pieces), -1)
    present = set(np.unique(everything["source"]).tolist())
    for source in (source for source in reversed(preferred) if source in present):
        for number, name in enumerate(sorted(stages)):
            records = stages[name][stages[name]["source"] == source]
            begun, ended = (
                np.searchsorted(np.sort(records[edge]), edges[:-1], "right") for edge in ("start", "end")
            )
            stage[begun > ended] = number
    return {name: pieces[stage == number] for number, name in enumerate(sorted(stages))}
