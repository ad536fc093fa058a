"""Adjusting a draw until the values that it gives, rules and all, show the targets.

A plain draw from a model adds its own sampling error to the study's, and so yields false findings. Here the
Gaussians are moved and the values follow by rank, which leaves distributions, zeros and grids as they were.
"""

from collections.abc import Callable

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.design import Decomposition, PanelDesign
from wearaudit.protections.synthesis.deviations import DeviationFit
from wearaudit.protections.synthesis.latent import Latent, first_draw
from wearaudit.protections.synthesis.levels import LevelFit
from wearaudit.protections.synthesis.targets import Targets
from wearaudit.protections.synthesis.timeline import ratio, row_squares

ROUNDS, PATIENCE = 12, 3  # more gained under 0.01 in estimates inside their intervals, on three public sets
CLOSE = 0.15  # the root mean square miss, in standard errors, that adds only 1% to an estimate's error
LEAST_SLOPE = 0.3  # about that of a flag that is raised once in a hundred days
TOO_ROUGH = 1.1  # times the study's variance from one day to the next
MOST_SMOOTHING = 2.0  # of a difference between days, evened out in one round, a third at a time
LONGEST_STEP = 1.0  # for one Gaussian value in one round

# From Gaussians (variables x rows) to a table, and the variables as that table has them.
Realise = Callable[[Floats], tuple[Floats, Floats]]


def calibrated(
    design: PanelDesign,
    targets: Targets,
    realise: Realise,
    slopes: Floats,
    smooth: Bools,
    rng: np.random.Generator,
    pace: float = 1.0,
) -> Floats:
    """The best table found. Only `smooth` variables can differ between people in spread apart from level.

    A `pace` under 1 shortens the steps within people.
    """
    slopes = np.clip(slopes, LEAST_SLOPE, 1).astype(np.float32)
    latent = first_draw(design, targets, slopes, rng)
    level_fit, deviation_fit = LevelFit(design, targets), DeviationFit(design, targets)
    level_gain, deviation_gain = _Gain(len(slopes)), _Gain(len(slopes))
    best: Floats = np.empty(0)
    least = np.inf
    stale = 0
    for _ in range(ROUNDS):
        latent.normalise(design)
        table, values = realise(design.series.spread_out(latent.levels) + latent.deviations)
        split = design.split(values)
        levels, loss = level_fit.improved(split.levels)
        move = levels - split.levels
        latent.levels += _limited(move * (level_gain.after(move) * split.between / slopes)[:, None])
        if design.series.repeated:
            step = deviation_fit.step(split)
            gain = pace * deviation_gain.after(step.misses) * split.within / slopes
            latent.deviations += _limited(step.move * gain[:, None])
            _smooth(latent, design, step.memory, targets.memory)
            loss += step.loss + _rescale(latent, design, split, targets, smooth)
        stale = 0 if loss < 0.97 * least else stale + 1
        if loss < least:
            best, least = table, loss
        if loss < CLOSE**2 or stale == PATIENCE:
            break
    return best


class _Gain:
    """How much of its step each variable takes: less after overshooting, and more after falling short."""

    def __init__(self, count: int) -> None:
        self.gain = np.full(count, 0.8, np.float32)
        self.last: Floats | None = None

    def after(self, misses: Floats) -> Floats:
        if self.last is not None:
            left = ratio(np.einsum("ij,ij->i", misses, self.last), row_squares(self.last))
            self.gain = np.clip(self.gain * np.clip(1 + left / 2, 0.5, 1.2), 0.1, 1.3)
        self.last = misses
        return self.gain


def _limited(move: Floats) -> Floats:
    return np.clip(move, -LONGEST_STEP, LONGEST_STEP, out=move)


def _rescale(
    latent: Latent, design: PanelDesign, split: Decomposition, targets: Targets, smooth: Bools
) -> float:
    """Match the share of variance between people, and how unevenly they vary. Returns the squared miss."""
    wanted, found = (np.clip(share, 1e-4, 1 - 1e-4) for share in (targets.share_between, split.share_between))
    odds = (wanted / (1 - wanted)) / (found / (1 - found))
    latent.levels *= np.clip(odds**0.45, 0.7, 1.4)[:, None]
    power = np.clip(ratio(targets.unevenness, design.unevenness(split), 1) - 1, -0.3, 0.3)
    factors = np.clip(split.spreads, 0.3, 3) ** np.where(smooth, 0.7 * power, 0)[:, None]
    latent.deviations *= design.series.spread_out(factors.astype(np.float32))
    # The log of a ratio of variances among n people has a standard error of about the root of 2 / n.
    return float(np.mean(np.square(np.log(odds).clip(-1, 1))) * design.series.records / 8)


def _smooth(latent: Latent, design: PanelDesign, found: Floats, wanted: Floats) -> None:
    """Draw series that are too rough toward their neighbouring days, which a regression does only slowly."""
    roughness = np.nan_to_num((1.005 - found) / (1.005 - wanted), nan=1)
    for j in np.flatnonzero(roughness > TOO_ROUGH):
        series = latent.deviations[j]
        joined = design.series.adjacent & design.present[j, 1:] & design.present[j, :-1]
        strength = min((roughness[j] - 1) / 4, MOST_SMOOTHING)
        passes = int(np.ceil(3 * strength))
        for _ in range(passes):
            flow = np.where(joined, np.diff(series), 0) * (strength / passes)
            series[:-1] += flow
            series[1:] -= flow
