"""Find the beats in one unbroken stretch of pulse wave.

A threshold alone counts every jolt of the wrist as a beat. So the rhythm is followed first, through the whole
stretch, and the beats are then the chain of upstrokes that is both strong and close to that rhythm.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from wearaudit.data.arrays import Floats, Ints, compiled, slices
from wearaudit.signals.stretches import block_means

# Seconds between beats: a little beyond the 30 to 220 beats a minute that are tracked.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 0.25, 2.2
_PERIODS = np.geomspace(60 / 220, 60 / 30, 100)
_LOG_PERIODS = np.log(_PERIODS, dtype=np.float32)

# The constants below are empirical, and each says what it trades off. benchmarks/pulse.py measures a change.

# Following the rhythm. A longer frame gives a sharper spectrum, and follows a change of rate later.
_FRAME_SECONDS, _HOP_SECONDS = 8.0, 2.0
_COARSE_RATE = 16.0  # Hz: over twice _HIGHEST_HERTZ
_HIGHEST_HERTZ = 7.0  # about the second harmonic of the fastest pulse
_LEVELLING_SECONDS = 2.5  # just over the longest interval, so that levelling flattens no single beat
# A spectral peak's width is so many Hz plus this share of its frequency. Wider forgives a drifting rate.
_PEAK_WIDTH = 0.03
# The price of moving one step along _PERIODS (2%), where a frame of pure pulse earns about 1.
# Higher resists movement, and lags behind a real change.
_DRIFT_COST = 0.08
# The spacing of obvious upstrokes is averaged over so many, and earns up to this much evidence for the
# periods within this log ratio of it. More weight follows an irregular pulse, and trusts jolts too.
_SPACING_BEATS, _SPACING_WEIGHT, _SPACING_TOLERANCE = 8, 0.35, 0.4
_FRAMES_AT_ONCE = 512  # bounds memory

# Choosing the upstrokes. The slope is taken over this much to each side: more is calmer, and blurs the timing.
_SLOPE_SECONDS = 0.03
_NEIGHBOURHOOD = 0.75  # of a period: takes in a beat's dicrotic wave, and not the next beat
# Upstrokes are measured against their strong neighbours. One weaker than this is kept only for the rhythm's sake.
_WEAK = 0.25
_OBVIOUS = 0.45  # one stronger than this is no dicrotic wave
# The slope's skewness at which a wave counts as all movement and as all clean, and the blocks in its median.
_NOISY_SKEW, _CLEAN_SKEW, _SKEW_BLOCKS = 0.4, 1.0, 5
# The price of an interval is its squared log ratio to the period, times a stiffness between these.
# A stiff chain passes over jolts, and over early beats too.
_LOOSE, _STIFF = 0.25, 3.0
_FIRST_BEAT_WITHIN = 1.5  # periods: a chain that begins later has missed a beat


def locate_beats(bvp: Floats, rate: float) -> Floats:
    """The steepest point of each beat's upstroke, in samples from the start of `bvp`."""
    reach = max(1, round(_SLOPE_SECONDS * rate))
    slope = np.zeros(len(bvp))
    slope[reach:-reach] = bvp[2 * reach :] - bvp[: -2 * reach]
    middle = slope[1:-1]
    peaks = np.flatnonzero((middle > slope[:-2]) & (middle >= slope[2:]) & (middle > 0)) + 1
    peaks = peaks[(peaks > reach) & (peaks < len(bvp) - reach - 1)]
    if not len(peaks):
        return np.empty(0)
    before, height, after = slope[peaks - 1], slope[peaks], slope[peaks + 1]
    # The top of the parabola through the three samples.
    places = peaks + 0.5 * (after - before) / ((height - before) + (height - after))
    times = places / rate

    # Clean pulses rise much faster than they fall, and movement does not. Where the wave is clean its upstrokes
    # count for more than any rhythm, so that early beats and fibrillation are reported as they are.
    skewness = np.interp(peaks, *_slope_skewness(slope, rate))
    clean = np.interp(skewness, [_NOISY_SKEW, _CLEAN_SKEW], [0, 1])
    overall = _against_neighbours(times, height, np.full(len(times), _NEIGHBOURHOOD * LONGEST_INTERVAL))
    obvious = overall > _OBVIOUS
    periods = np.interp(times, *_follow_rhythm(bvp, rate, times[obvious], clean[obvious]))
    nearby = _against_neighbours(times, height, _NEIGHBOURHOOD * periods)
    # A beat beside a jolt is small overall, and a ripple in a pause is large nearby, so weigh both.
    rewards = np.minimum((nearby + overall) / 2, 2 * overall) - _WEAK
    stiffness = _STIFF + clean * (_LOOSE - _STIFF)
    return places[_best_chain(times, rewards, periods, stiffness)]


def _slope_skewness(slope: Floats, rate: float) -> tuple[Floats, Floats]:
    """Places in samples, and the skewness of the slope around each."""
    size = round(_HOP_SECONDS * rate)
    square = slope * slope
    spread = block_means(square, size) ** 1.5
    skew = np.divide(block_means(square * slope, size), spread, out=np.zeros(len(spread)), where=spread > 0)
    centres = (np.arange(len(skew)) + 0.5) * size
    return centres, ndimage.median_filter(skew, _SKEW_BLOCKS, mode="mirror")


def _follow_rhythm(bvp: Floats, rate: float, obvious: Floats, clean: Floats) -> tuple[Floats, Floats]:
    """Times, and the period of the pulse at each, in seconds.

    An irregular pulse has no peak in its spectrum. So the spacing of the `obvious` upstrokes is evidence too,
    as far as the wave is `clean` at each.
    """
    step = max(1, int(rate / _COARSE_RATE))
    rate = rate / step
    wave = np.gradient(block_means(bvp, step))
    # Level the wave, or one jolt would outweigh the rest of its frame.
    level = np.sqrt(ndimage.convolve1d(wave * wave, np.hanning(round(_LEVELLING_SECONDS * rate))))
    wave = np.divide(wave, level, out=np.zeros(len(wave)), where=level > 0).astype(np.float32)

    size, hop = round(_FRAME_SECONDS * rate), round(_HOP_SECONDS * rate)
    frames = sliding_window_view(np.pad(wave, size // 2), size)[::hop]
    evidence = np.concatenate(
        [_evidence(frames[rows], rate) for rows in slices(len(frames), _FRAMES_AT_ONCE)]
    )
    times = np.arange(len(frames)) * hop / rate
    if len(obvious) > 1:
        spacing = np.interp(times, obvious[1:], ndimage.uniform_filter1d(np.diff(obvious), _SPACING_BEATS))
        log_ratios = np.log(spacing, dtype=np.float32)[:, None] - _LOG_PERIODS
        closeness = 1 - np.abs(log_ratios) / _SPACING_TOLERANCE
        evidence += _SPACING_WEIGHT * np.interp(times, obvious, clean)[:, None] * np.maximum(closeness, 0)
    return times, _PERIODS[_best_path(evidence, _DRIFT_COST)]


def _evidence(frames: Floats, rate: float) -> Floats:
    """How well each of _PERIODS explains each frame (frames x periods).

    The spectrum also peaks at multiples of the heart rate, and the autocorrelation at fractions of it. Only the
    heart rate itself scores in both.
    """
    taper, padded, near, cosines = _templates(frames.shape[1], rate)
    power = np.abs(fft.rfft(frames * taper, padded)[:, : len(near)]) ** 2
    power /= power.sum(axis=1, keepdims=True) + np.float32(1e-30)
    in_spectrum = np.sqrt(power @ near)
    in_autocorrelation = (0.5 + 0.5 * (power @ cosines)) ** 2
    return in_spectrum * in_autocorrelation


@lru_cache(maxsize=16)
def _templates(size: int, rate: float) -> tuple[Floats, int, Floats, Floats]:
    """A frame's taper and FFT length, and what turns its spectrum into power and autocorrelation by period."""
    padded = fft.next_fast_len(3 * size, real=True)
    hertz = np.arange(int(_HIGHEST_HERTZ * padded / rate))[:, None] * rate / padded
    distance = np.abs(hertz - 1 / _PERIODS) / (_PEAK_WIDTH + _PEAK_WIDTH / _PERIODS)
    # Cut the tails off: subnormal numbers make the product very slow.
    near = np.where(distance < 5, np.exp(-0.5 * distance**2), 0).astype(np.float32)
    cosines = np.cos(2 * np.pi * hertz * _PERIODS).astype(np.float32)
    return np.hanning(size).astype(np.float32), padded, near, cosines


@compiled
def _best_path(evidence: Floats, cost: float) -> Ints:
    """One column for each row, with the most evidence less `cost` for every column moved (Viterbi)."""
    frames, states = evidence.shape
    score = np.zeros(states)
    origin = np.empty((frames, states), np.int16)
    for t in range(frames):
        # With a cost that is linear in the distance, one sweep each way finds every best origin.
        for s in range(states):
            origin[t, s] = s
            if s > 0 and score[s - 1] - cost > score[s]:
                score[s], origin[t, s] = score[s - 1] - cost, origin[t, s - 1]
        for s in range(states - 2, -1, -1):
            if score[s + 1] - cost > score[s]:
                score[s], origin[t, s] = score[s + 1] - cost, origin[t, s + 1]
        for s in range(states):
            score[s] += evidence[t, s]
    state = 0
    for s in range(states):
        if score[s] > score[state]:
            state = s
    path = np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        path[t] = state
        state = origin[t, state]
    return path


@compiled
def _against_neighbours(times: Floats, heights: Floats, reach: Floats) -> Floats:
    """Each height as a share of the greatest within its `reach`."""
    shares = np.empty(len(times))
    for i in range(len(times)):
        greatest = heights[i]
        for direction in (-1, 1):
            j = i + direction
            while 0 <= j < len(times) and abs(times[j] - times[i]) < reach[i]:
                greatest = max(greatest, heights[j])
                j += direction
        shares[i] = heights[i] / greatest
    return shares


@compiled
def _best_chain(times: Floats, rewards: Floats, periods: Floats, stiffness: Floats) -> Ints:
    """The candidates with the most reward, less the price of their intervals.

    A chain may break off and resume two periods or more later, at the price of one missed beat.
    """
    count = len(times)
    score = np.empty(count)
    previous = np.empty(count, np.int64)
    leader = np.empty(count, np.int64)  # the end of the best chain among candidates 0 to i
    for i in range(count):
        missed = stiffness[i] * np.log(2.0) ** 2
        best = 0.0 if times[i] < _FIRST_BEAT_WITHIN * periods[i] else -missed
        origin = -1
        j = i - 1
        while j >= 0 and times[i] - times[j] < 2 * periods[i]:
            interval = times[i] - times[j]
            if interval >= SHORTEST_INTERVAL:
                value = score[j] - stiffness[i] * np.log(interval / periods[i]) ** 2
                if value > best:
                    best, origin = value, j
            j -= 1
        if j >= 0 and score[leader[j]] - missed > best:
            best, origin = score[leader[j]] - missed, leader[j]
        score[i], previous[i] = best + rewards[i], origin
        leader[i] = i if i == 0 or score[i] > score[leader[i - 1]] else leader[i - 1]
    chain = np.empty(count, np.int64)
    first, i = count, leader[count - 1]
    while i >= 0:
        first -= 1
        chain[first] = i
        i = previous[i]
    return chain[first:]
