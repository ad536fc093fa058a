"""Split skin conductance (EDA) into a slow tonic level, phasic responses, and the nerve bursts that drive them.

The model is Amin and Faghih's: the tonic part is a cubic B-spline, and the phasic part is a sparse, non-negative
driver convolved with the Bateman response (exp(-t / rise) - exp(-t / decay)) / (rise - decay).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from wearaudit.data.arrays import Floats
from wearaudit.signals.eda_fit import (
    KNOT_SECONDS,
    Deconvolution,
    EdaParameters,
    EdaPiece,
    deconvolve,
    estimate,
    recursion,
)
from wearaudit.signals.stretches import block_means, live_stretches, one_channel

LOWEST_RATE = 2.0  # Hz: slower samples miss a response's rise

# Responses hold next to nothing above 2 Hz, so faster signals are averaged down to between 4 and 8 Hz.
_WORKING_RATE = 4.0

# The constants below are empirical, and each says what it trades off. benchmarks/eda.py measures a change.

_BRIDGED_SECONDS = 1  # a longer gap could hide a rise
_STUCK_SECONDS = 60  # a coarse converter on calm skin repeats one value for less
# Knot spans in a piece that is solved at once, and in its overlap with the next. A longer piece takes more steps,
# and a shorter overlap lets the edges show.
_PIECE, _OVERLAP = 90, 6
# The time constants are fitted on so many excerpts of so many knot spans. More would be steadier, and slower.
_EXCERPTS, _EXCERPT = 5, 12
_RISES_PER_SPAN = (
    8  # an excerpt's rises are measured over an eighth of a knot span, about as long as they last
)
# Real responses are not exactly Bateman's. Counting a share of the signal as noise keeps the driver sparse.
_MODEL_ERROR = 0.03
_NOISE_SECONDS = 30  # the noise is averaged over this: longer is steadier, and spreads a rough patch further
_NOISE_FLOOR = 1e-2  # of the median power


@dataclass(frozen=True)
class Eda:
    """The parts of a skin-conductance signal. `decompose_eda` makes it.

    Each array is as long as the signal, and NaN where that is missing or stuck.

    Attributes:
        tonic: The slow level, in the signal's unit.
        phasic: The responses. With `tonic` they add up to the signal, but for noise.
        driver: The nerve bursts: sparse and non-negative. In the signal's unit too, as the response has unit area.
        rise: The response's fast time constant in seconds; NaN if there was nothing to fit.
        decay: Its slow time constant, likewise.

    Examples:
        >>> decompose_eda(np.full(240, np.nan), 4).decay
        nan
    """

    tonic: Floats
    phasic: Floats
    driver: Floats
    rise: float
    decay: float


def decompose_eda(eda: Floats, rate: float) -> Eda:
    """Split skin conductance into its tonic level, its phasic responses and their driver.

    Args:
        eda: Skin conductance in any unit, (samples,), NaN where missing.
        rate: Its samples a second, 2 or more.

    Returns:
        The parts. Stretches under 10 seconds are too short, and stay NaN.

    Examples:
        >>> since = np.maximum(np.arange(240) / 4 - 20, 0)
        >>> parts = decompose_eda(3 + np.exp(-since / 3) - np.exp(-since / 0.7), 4)
        >>> print(parts.tonic.mean().round(1), parts.phasic.max().round(1))
        3.0 0.5
    """
    eda = one_channel(eda, rate, name="EDA", lowest_rate=LOWEST_RATE)
    tonic, phasic, driver = (np.full(len(eda), np.nan) for _ in range(3))
    stretches = live_stretches(
        eda, bridge=_BRIDGED_SECONDS * rate, flat=_STUCK_SECONDS * rate, shortest=KNOT_SECONDS * rate
    )
    if not stretches:
        return Eda(tonic, phasic, driver, math.nan, math.nan)

    step = max(1, int(rate / _WORKING_RATE))
    slow_rate = rate / step
    span = round(KNOT_SECONDS * slow_rate)
    slow = [block_means(part, step) for _, part in stretches]
    noises = [_noise(values, slow_rate) for values in slow]
    excerpts = _clearest(slow, noises, span)
    parameters, fit = estimate(_piece(excerpts, slow_rate))
    all_fitted = len(excerpts) == 1 and len(excerpts[0][0]) == sum(map(len, slow))

    # Sampled, the response is (a**k - b**k) / (rise - decay). It is 0 at k = 0, so a burst shows a sample late.
    a, b = (math.exp(-1 / (slow_rate * seconds)) for seconds in (parameters.rise, parameters.decay))
    area = (parameters.rise - parameters.decay) / (a - b) / recursion(parameters, slow_rate)[0]
    for (first, part), values, noise in zip(stretches, slow, noises, strict=True):
        if all_fitted:
            slow_tonic, slow_phasic, spikes = _trim(fit, values, span)
        else:
            slow_tonic, slow_phasic, spikes = _in_pieces(values, noise, slow_rate, parameters)
        here = slice(first, first + len(part))
        centres = np.arange(len(values)) * step + (step - 1) / 2
        tonic[here] = np.interp(np.arange(len(part)), centres, slow_tonic)
        phasic[here] = np.interp(np.arange(len(part)), centres, np.maximum(slow_phasic, 0))
        driver[here] = 0
        driver[first + centres[:-1].astype(int)] = spikes[1:] * area * rate
    return Eda(tonic, phasic, driver, parameters.rise, parameters.decay)


def responses(eda_result: Eda, rate: float) -> tuple[Floats, Floats]:
    """List the skin's responses. Spikes under a second apart are one burst, timed at its centre of mass.

    Args:
        eda_result: What `decompose_eda` returned.
        rate: The rate that it was given.

    Returns:
        Each burst's time in seconds from the first sample, and its size: the height that it would raise the signal
        by if it came all at once and alone. No size is too small to be listed.

    Examples:
        >>> since = np.maximum(np.arange(240) / 4 - 20, 0)
        >>> parts = decompose_eda(3 + np.exp(-since / 3) - np.exp(-since / 0.7), 4)
        >>> times, sizes = responses(parts, 4)
        >>> times[sizes > 0.05].round()
        array([20.])
    """
    driver = one_channel(eda_result.driver, rate, name="EDA", lowest_rate=LOWEST_RATE)
    spikes = np.flatnonzero(driver > 0)
    if not len(spikes):
        return np.empty(0), np.empty(0)
    firsts = np.flatnonzero(np.diff(spikes, prepend=-np.inf) >= rate)
    mass = np.add.reduceat(driver[spikes], firsts)
    times = np.add.reduceat(driver[spikes] * spikes, firsts) / mass / rate
    rise, decay = eda_result.rise, eda_result.decay
    height = (rise / decay) ** (rise / (decay - rise)) / decay
    return times, mass / rate * height


def _noise(values: Floats, rate: float) -> Floats:
    """The size of what the model cannot explain, around each sample.

    Both penalties are in this unit. So the signal's scale does not matter, and a rough patch sets no terms for
    the rest.
    """
    # Fourth differences multiply white noise's variance by 70, and all but remove the responses.
    rough = np.pad(np.diff(values, 4) ** 2 / 70, 2, mode="edge")
    power = rough + (_MODEL_ERROR * rate * np.gradient(values)) ** 2
    window = np.hanning(round(_NOISE_SECONDS * rate)) / (_NOISE_SECONDS / 2 * rate)  # adds up to about 1
    power = ndimage.convolve1d(power, window)
    # A coarse converter can repeat one value for a while, which is no sign of perfect precision.
    floor = _NOISE_FLOOR * np.median(power[power > 0]) if power.any() else 1.0
    return np.sqrt(np.maximum(power, floor))


def _clearest(slow: list[Floats], noises: list[Floats], span: int) -> list[tuple[Floats, Floats]]:
    """Values and noise of the excerpts whose rises stand out most, or everything if there is little."""
    size = _EXCERPT * span
    if sum(map(len, slow)) <= _EXCERPTS * size:
        return list(zip(slow, noises, strict=True))
    excerpts = [
        (values[i : i + size], noise[i : i + size])
        for values, noise in zip(slow, noises, strict=True)
        for i in range(0, max(1, len(values) - span), size)
    ]
    lag = span // _RISES_PER_SPAN
    clarity = [np.sum(np.maximum((y[lag:] - y[:-lag]) / noise[lag:], 0) ** 2) for y, noise in excerpts]
    return [excerpts[i] for i in np.sort(np.argsort(clarity)[-_EXCERPTS:])]


def _piece(excerpts: list[tuple[Floats, Floats]], rate: float) -> EdaPiece:
    """Lay excerpts end to end, each after unmeasured time in which a response already under way can begin."""
    span = round(KNOT_SECONDS * rate)
    ys, noises, weights = [], [], []
    for i, (values, noise) in enumerate(excerpts):
        # Four spans leave no spline coefficient shared between two excerpts.
        lead = np.zeros(4 * span if i else span)
        unit = np.median(noise) if len(excerpts) > 1 else 1.0
        ys += [lead, (values - np.median(values)) / unit]
        noises += [lead + noise[0] / unit, noise / unit]
        weights += [lead, (noise / unit) ** -2.0]
    return EdaPiece(np.concatenate(ys), np.concatenate(noises), np.concatenate(weights), rate)


def _trim(fit: Deconvolution, values: Floats, span: int) -> Floats:
    """Tonic part, phasic part and spikes (3 x samples) of a piece that was made of `values` alone."""
    return np.array([fit.tonic + np.median(values), fit.phasic, fit.spikes])[:, span:]


def _in_pieces(values: Floats, noise: Floats, rate: float, parameters: EdaParameters) -> Floats:
    """Solve overlapping pieces and fade each into the next. Solved whole, a long signal would take more steps."""
    span = round(KNOT_SECONDS * rate)
    overlap = _OVERLAP * span
    fade = np.clip(np.linspace(-1, 2, overlap), 0, 1)
    parts = np.empty((3, len(values)))
    for first in range(0, max(1, len(values) - overlap), (_PIECE - _OVERLAP) * span):
        here = slice(first, first + _PIECE * span)
        piece = _piece([(values[here], noise[here])], rate)
        first_fit = deconvolve(piece, parameters)
        new = _trim(deconvolve(piece, parameters, first_fit), values[here], span)
        if first:
            new[:, :overlap] = fade * new[:, :overlap] + (1 - fade) * parts[:, first : first + overlap]
        parts[:, here] = new
    return parts
