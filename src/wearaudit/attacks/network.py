"""A network with one hidden layer that names the person, small enough to train in NumPy in a second."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy.special import softmax

from wearaudit.data.arrays import Floats, Ints, compiled_exactly

HIDDEN, BATCH = 256, 256
LEARNING_RATE, DECAY = 8e-3, 0.3
NOISE = 0.15
SENSOR_DROPOUT = 0.2  # so that a sensor which is missing, or has drifted, does not decide alone
SMOOTHING = 0.05


def train_network(points: Floats, bounds: Ints, sensor: Ints, seed: int) -> Callable[[Floats], Floats]:
    """Fit on standardised `points`, where person p has rows `bounds[p]:bounds[p + 1]` and column j comes from
    `sensor[j]`. The result gives each person's probability: samples x people."""
    rng = np.random.default_rng(seed)
    sensor = np.unique(sensor, return_inverse=True)[1]
    people, columns, gain = len(bounds) - 1, points.shape[1], gains(sensor)
    points = points.astype(np.float32, order="C") * gain

    def layer(inputs: int, outputs: int) -> list[Floats]:
        weights = rng.standard_normal((inputs, outputs), np.float32) * np.float32(0.5 / inputs**0.5)
        return [weights, np.zeros(outputs, np.float32)]

    parameters = first, first_bias, second, second_bias = (*layer(columns, HIDDEN), *layer(HIDDEN, people))
    moments = [np.zeros((2, p.size), np.float32) for p in parameters]
    steps = _steps(bounds)
    for step, (x, person) in enumerate(batches(points, bounds, sensor, rng), 1):
        hidden = x @ first
        _rectify(hidden, first_bias)
        error = softmax(hidden @ second + second_bias, axis=1) - np.float32(SMOOTHING / people)
        error[np.arange(BATCH), person] -= 1 - SMOOTHING
        back, back_sums = error @ second.T, np.zeros(HIDDEN, np.float32)
        _pass_back(back, hidden, back_sums)
        slopes = x.T @ back, back_sums, hidden.T @ error, error.sum(axis=0)
        rate = LEARNING_RATE * min(step / 20, 1) * (1 - step / steps)
        kept, stride = np.float32(1 - rate * DECAY), np.float32(rate * (1 - 0.99**step) ** 0.5)
        for parameter, (mean, square), slope in zip(parameters, moments, slopes, strict=True):
            _adamw(parameter.ravel(), mean, square, slope.ravel(), kept, stride)

    def probabilities(known: Floats) -> Floats:
        hidden = np.maximum((known.astype(np.float32) * gain) @ first + first_bias, 0)
        return softmax(hidden @ second + second_bias, axis=1)

    return probabilities


def gains(sensor: Ints) -> Floats:
    """Each column's weight, so that a sensor with many features does not drown the others. Sensors count from 0."""
    features = np.bincount(sensor)
    return ((features[sensor] * len(features) / len(sensor)) ** -0.25).astype(np.float32)


def batches(
    points: Floats, bounds: Ints, sensor: Ints, rng: np.random.Generator
) -> Iterator[tuple[Floats, Ints]]:
    """Noisy rows with some sensors dropped, and their people, who are drawn alike. Sensors count from 0."""
    points, sensors = np.ascontiguousarray(points, np.float32), int(sensor.max()) + 1
    noise = rng.standard_normal((16 * BATCH, points.shape[1]), np.float32) * np.float32(NOISE)
    edges = np.flatnonzero(np.diff(sensor, prepend=-1, append=-1))
    for _ in range(_steps(bounds)):
        person = rng.integers(0, len(bounds) - 1, BATCH)
        at = rng.integers(15 * BATCH)
        x = points.take(rng.integers(bounds[person], bounds[person + 1]), axis=0)
        x += noise[at : at + BATCH]
        if sensors > 1:
            dropped = rng.random((BATCH, sensors)) <= SENSOR_DROPOUT
            for start, stop in pairwise(edges):
                x[dropped[:, sensor[start]], start:stop] = 0
        yield x, person


def _steps(bounds: Ints) -> int:
    return int(np.clip(bounds[-1] // 8, 100, max(700, 10 * (len(bounds) - 1))))


@compiled_exactly
def _rectify(hidden: Floats, bias: Floats) -> None:
    for i in range(len(hidden)):
        for j in range(len(bias)):
            value = hidden[i, j] + bias[j]
            hidden[i, j] = value if value > 0 else np.float32(0)


@compiled_exactly
def _pass_back(back: Floats, hidden: Floats, sums: Floats) -> None:
    """Let the errors through the units that fired, and add them up for each unit."""
    for i in range(len(back)):
        for j in range(len(sums)):
            back[i, j] = error = back[i, j] if hidden[i, j] > 0 else np.float32(0)
            sums[j] += error


@compiled_exactly
def _adamw(
    parameter: Floats, mean: Floats, square: Floats, slope: Floats, kept: np.float32, stride: np.float32
) -> None:
    for i in range(len(parameter)):
        mean[i] += np.float32(0.1) * (slope[i] - mean[i])
        square[i] += np.float32(0.01) * (slope[i] * slope[i] + np.float32(1e-10) - square[i])
        parameter[i] = kept * parameter[i] - stride * mean[i] / np.sqrt(square[i])
