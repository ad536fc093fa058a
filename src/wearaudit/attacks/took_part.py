"""The attacker never saw a value, but knows what study staff know: when the target took part, and with what."""

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY

KNOWLEDGE = {
    "start date": ("start",),
    "start date and length": ("start", "length"),
    "length and measures": ("length", "measures"),
    "start date, length and measures": ("start", "length", "measures"),
}
SIGNAL_KNOWLEDGE = {
    "gaps between recordings": ("gaps",),
    "recordings' lengths": ("lengths",),
    "recordings' lengths, gaps and measures": ("lengths", "gaps", "measures"),
}
MEASURE_WEIGHT = 7  # a measure that is missing counts as much as dates that are a week out
MAX_RECORDINGS = 8  # of a person: the longest, and the longest gaps


def descriptions(track: Track) -> dict[str, Floats]:
    """For each kind of knowledge, the facts that it holds about each person: people x facts."""
    samples = track.samples
    starts = samples.bounds[:-1]
    first = np.minimum.reduceat(samples.time, starts) // DAY
    last = np.maximum.reduceat(samples.time, starts) // DAY
    # Parts of a profile are left out: staff know who had a device, not the hours in which it was worn.
    present = ~np.isnan(samples.values)[:, [not feature.family for feature in samples.features]]
    facts = {
        "start": first,
        "length": last - first,
        "measures": MEASURE_WEIGHT * np.logical_or.reduceat(present, starts),
    }
    knowledge = KNOWLEDGE
    if samples.recording is not None:
        facts["lengths"], facts["gaps"] = _lengths_and_gaps(track)
        knowledge = KNOWLEDGE | SIGNAL_KNOWLEDGE
    return {known: np.column_stack([facts[name] for name in names]) for known, names in knowledge.items()}


def _lengths_and_gaps(track: Track) -> tuple[Floats, Floats]:
    """In whole seconds and the longest first, since a release may put recordings in another order."""
    samples = track.samples
    assert samples.recording is not None
    lengths, gaps = np.zeros((2, samples.people, MAX_RECORDINGS))
    spans = np.array(track.spans)
    for person, recordings in enumerate(np.split(samples.recording, samples.bounds[1:-1])):
        start, stop = spans[np.unique(recordings)].T
        for facts, seconds in (lengths, stop - start), (gaps, np.diff(np.sort(start))):
            longest = np.sort(seconds.round())[::-1][:MAX_RECORDINGS]
            facts[person, : len(longest)] = longest
    return lengths, gaps
