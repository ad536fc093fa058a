"""Deconvolution the skin-conductance model by block coordinate descent.

The blocks are the driver with the tonic spline, the rise and decay times, and the two penalty weights. Driver and
spline move together because each can mimic the other, so that taking them in turn would need hundreds of sweeps.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.signals.eda_solver import factorise, solve, sparse_driver

KNOT_SECONDS = 10.0  # closer knots would let the tonic part take up responses
# Seconds. The ranges do not meet, since the response is undefined where the two are equal.
RISE_LIMITS, DECAY_LIMITS = (0.1, 1.4), (1.5, 8.0)

# The constants below are empirical, and each says what it trades off. benchmarks/eda.py measures a change.

_MOST_SWEEPS = 4  # two left slow rises underestimated
_SETTLED = 0.05  # the relative change in both time constants below which sweeping stops
# The penalties that cross-validation chooses among. Each one more costs a fit.
_SPARSITIES = (4.0, 2.0, 1.0, 0.5)
_STIFFNESSES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)
# An earlier spike of this size, in units of the noise, halves the price there. Smaller entrenches noise too.
_HALVING_SPIKE = 4.0
_NUDGE = 0.02  # the relative change in a time constant over which a slope is taken
_LARGEST_STEP = 0.7  # in the logarithm: a time constant at most doubles or halves in a step
_PRIOR_WEIGHT = 4  # of the usual time constants, in mean squared residuals: more is steadier, and more biased
# A spike's place is chosen from the data as well as its size. Counting it once lets cross-validation fit noise.
_FREEDOM_PER_SPIKE = 2.0
# The precision, in units of the noise, that holds the driver at zero between spikes.
_HELD = 1e5
_BEND = np.array([1.0, -2.0, 1.0])


@dataclass(frozen=True)
class EdaParameters:
    """Time constants in seconds, and the weights of the driver's and the spline's penalties in units of the noise."""

    rise: float = 0.7
    decay: float = 3.0
    sparsity: float = 4.0
    stiffness: float = 1e-2


@dataclass(frozen=True)
class EdaPiece:
    """Conductance `y` with the size of its `noise` and its `weights`, which are 0 for samples never measured."""

    y: Floats
    noise: Floats
    weights: Floats
    rate: float


@dataclass(frozen=True)
class Deconvolution:
    """A piece's parts. `spikes` are in units of a response whose squares sum to 1."""

    spikes: Floats
    phasic: Floats
    tonic: Floats


def recursion(parameters: EdaParameters, rate: float) -> Floats:
    """The three taps that turn a sampled Bateman response, whose squares sum to 1, back into a unit spike."""
    a, b = math.exp(-1 / (rate * parameters.rise)), math.exp(-1 / (rate * parameters.decay))
    norm = math.sqrt((1 + a * b) / ((1 - a * b) * (1 - a * a) * (1 - b * b)))
    return np.array([norm, -norm * (a + b), norm * a * b])


def deconvolve(
    piece: EdaPiece, parameters: EdaParameters, earlier: Deconvolution | None = None
) -> Deconvolution:
    """The driver and the tonic part, for given parameters.

    Spikes get cheaper where an `earlier` fit found large ones. That is a step towards a concave penalty, which
    leaves fewer small spikes and does not shrink the large.
    """
    prices = parameters.sparsity / piece.noise
    if earlier is not None:
        found = np.convolve(earlier.spikes / piece.noise, [0.5, 1, 0.5], "same")  # it may move by a sample
        prices = prices / (1 + found / _HALVING_SPIKE)
    basis, taps = _basis(piece.rate), recursion(parameters, piece.rate)
    spikes, phasic, coefficients = sparse_driver(
        piece.y, piece.weights, basis, _bending(piece, parameters), taps, prices, piece.noise
    )
    return Deconvolution(spikes, phasic, _spline(piece, coefficients))


def estimate(piece: EdaPiece) -> tuple[EdaParameters, Deconvolution]:
    """The time constants and weights that suit `piece`, and the last fit made on the way."""
    parameters = EdaParameters()
    fit = deconvolve(piece, parameters)
    for sweep in range(_MOST_SWEEPS):
        last = parameters
        parameters = _best_stiffness(piece, parameters, fit)
        parameters = _better_times(piece, parameters, fit)
        fit = deconvolve(piece, parameters, fit)
        settled = np.allclose([parameters.rise, parameters.decay], [last.rise, last.decay], rtol=_SETTLED)
        if sweep > 0 and settled:
            break
    best = _score(piece, parameters, fit)
    for sparsity in _SPARSITIES[1:]:
        candidate = replace(_better_times(piece, parameters, fit), sparsity=sparsity)
        refit = deconvolve(piece, candidate, fit)
        score = _score(piece, candidate, refit)
        if score >= best:
            break
        parameters, fit, best = candidate, refit, score
    return parameters, fit


def _best_stiffness(piece: EdaPiece, parameters: EdaParameters, fit: Deconvolution) -> EdaParameters:
    """Walk along _STIFFNESSES for as long as the cross-validation score falls."""
    hold = _hold(piece, fit)

    @cache
    def score(index: int) -> float:
        candidate = replace(parameters, stiffness=_STIFFNESSES[index])
        return _cross_validation(piece, candidate, fit, _refit(piece, candidate, hold)[: len(piece.y)])

    index = _STIFFNESSES.index(parameters.stiffness)
    for direction in (-1, 1):
        while 0 <= index + direction < len(_STIFFNESSES) and score(index + direction) < score(index):
            index += direction
    return replace(parameters, stiffness=_STIFFNESSES[index])


def _hold(piece: EdaPiece, fit: Deconvolution) -> Floats:
    """The weight that keeps the driver at zero: next to none at the spikes of `fit`, and great between them."""
    return np.where(fit.spikes > 0, 1 / _HELD, _HELD) / piece.noise**2


def _better_times(piece: EdaPiece, parameters: EdaParameters, fit: Deconvolution) -> EdaParameters:
    """One Gauss-Newton step on the logarithms of rise and decay, with the spikes' sizes free to follow."""
    hold = _hold(piece, fit)
    misfit = _refit(piece, parameters, hold)
    slower_rise = replace(parameters, rise=parameters.rise * (1 + _NUDGE))
    slower_decay = replace(parameters, decay=parameters.decay * (1 + _NUDGE))
    slopes = (
        np.array([_refit(piece, nudged, hold) - misfit for nudged in (slower_rise, slower_decay)]) / _NUDGE
    )
    # A weak pull to the usual values decides when there are no responses to learn from.
    pull = _PRIOR_WEIGHT * max(float(misfit @ misfit) / len(misfit), 1e-6)
    times = np.log([parameters.rise, parameters.decay])
    gradient = slopes @ misfit + pull * (times - np.log([EdaParameters.rise, EdaParameters.decay]))
    step = np.linalg.solve(slopes @ slopes.T + pull * np.eye(2), -gradient)
    rise, decay = np.exp(times + np.clip(step, -_LARGEST_STEP, _LARGEST_STEP))
    return replace(
        parameters, rise=float(np.clip(rise, *RISE_LIMITS)), decay=float(np.clip(decay, *DECAY_LIMITS))
    )


def _refit(piece: EdaPiece, parameters: EdaParameters, hold: Floats) -> Floats:
    """The weighted residuals and then the spline's bends, with spikes only where `hold` is small."""
    basis = _basis(piece.rate)
    bending = _bending(piece, parameters)
    taps = recursion(parameters, piece.rate)
    factors = factorise(piece.weights, basis, bending, taps, hold)
    phasic, coefficients = solve(*factors, piece.weights * piece.y, basis, taps, np.zeros(len(hold)))
    residuals = (piece.y - phasic - _spline(piece, coefficients)) * np.sqrt(piece.weights)
    return np.concatenate([residuals, np.sqrt(bending) * np.convolve(coefficients, _BEND, "valid")])


def _score(piece: EdaPiece, parameters: EdaParameters, fit: Deconvolution) -> float:
    residuals = (piece.y - fit.phasic - fit.tonic) * np.sqrt(piece.weights)
    return _cross_validation(piece, parameters, fit, residuals)


def _cross_validation(
    piece: EdaPiece, parameters: EdaParameters, fit: Deconvolution, residuals: Floats
) -> float:
    """The generalised cross-validation score: the mean squared residual over (1 - freedom / samples) squared."""
    count = np.count_nonzero(piece.weights)
    span = len(_basis(piece.rate))
    freedom = _FREEDOM_PER_SPIKE * np.count_nonzero(fit.spikes)
    freedom += count / span * _spline_freedom(parameters.stiffness / span)
    return float(residuals @ residuals / count / max(1 - freedom / count, 1e-3) ** 2)


@lru_cache(maxsize=64)
def _spline_freedom(stiffness: float) -> float:
    """The trace of a long penalised spline's hat matrix for each knot: the mean of its frequency response."""
    angle = np.linspace(0, np.pi, 200)
    # The inner products of a cubic B-spline with its neighbours are 2416, 1191, 120 and 1, over 7!.
    gram = (2416 + 2382 * np.cos(angle) + 240 * np.cos(2 * angle) + 2 * np.cos(3 * angle)) / 5040
    return float(np.mean(gram / (gram + stiffness * (2 - 2 * np.cos(angle)) ** 2)))


@lru_cache(maxsize=16)
def _basis(rate: float) -> Floats:
    """The four uniform cubic B-splines at each sample of one knot span."""
    span = round(KNOT_SECONDS * rate)
    t = np.arange(span) / span
    s = 1 - t
    return np.column_stack([s**3, 3 * t**3 - 6 * t**2 + 4, 3 * s**3 - 6 * s**2 + 4, t**3]) / 6


def _bending(piece: EdaPiece, parameters: EdaParameters) -> Floats:
    """The weight of the spline's penalty at each knot."""
    span = len(_basis(piece.rate))
    noise_at_knots = np.append(piece.noise[::span], piece.noise[-1])
    return parameters.stiffness / noise_at_knots**2


def _spline(piece: EdaPiece, coefficients: Floats) -> Floats:
    spans = coefficients[np.arange(len(coefficients) - 3)[:, None] + np.arange(4)]
    return (spans @ _basis(piece.rate).T).ravel()[: len(piece.y)]
