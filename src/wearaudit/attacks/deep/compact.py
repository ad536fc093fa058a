"""A small network on the raw channels: convolutions for shapes, and a fine code for levels."""

import numpy as np
import torch
from torch import Tensor, nn

from wearaudit.attacks.deep.augment import retime, rewear
from wearaudit.attacks.deep.dropout import Dropout
from wearaudit.attacks.deep.layout import ClipLayout, evenly_thinned
from wearaudit.attacks.deep.scaling import fill_gaps, standardise
from wearaudit.attacks.deep.training import Network, Trained, train
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples

# The share of training clips that are made to look like another recording. With none or all of them, fewer people
# are named within a recording: see `benchmarks/physiogait_fusion.py --variants`.
AUGMENTED_SHARE = 0.3

# The rest are empirical, and each says what it trades off.
DRIFT = 0.3  # of a level between recordings, as a share of the cohort's range: more trusts levels less
OCTAVES = (
    6  # of sines in a level's code: each one more tells levels apart twice as finely, and their noise too
)
SHAPE_UNITS, LEVEL_UNITS, EMBEDDING = 64, 192, 128  # wider layers train more slowly
CONVOLUTIONS = ((32, 7), (48, 5), (SHAPE_UNITS, 5))  # filters and their width; each has a stride of 2
DROPOUT = 0.1  # as in the Siamese network
QUIET = 0.02  # g: movement is on a linear scale below this, and on a logarithmic one above


class Compact(Network):
    """Joins what convolutions find in acceleration and pulse with a code for the level of every series."""

    def __init__(self, release: Samples, layout: ClipLayout, seed: int) -> None:
        super().__init__()
        self.layout, self.rng = layout, np.random.default_rng([seed, 1])
        examples = self._windows(evenly_thinned(release.values))
        self.quantiles = [np.unique(level[np.isfinite(level)]) for level in _levels(examples).T]
        self.shapes = nn.ModuleDict(
            {signal: _convolutions(shape.shape[1]) for signal, shape in _shapes(examples).items()}
        )
        self.levels = _dense(2 * OCTAVES * len(self.quantiles), LEVEL_UNITS)
        self.fuse = _dense(LEVEL_UNITS + SHAPE_UNITS * len(self.shapes), 2 * EMBEDDING)
        self.embed = nn.Sequential(Dropout(DROPOUT), nn.Linear(2 * EMBEDDING, EMBEDDING))
        self.identity = nn.Linear(EMBEDDING, release.people)

    def forward(self, values: Floats) -> tuple[Tensor, Tensor]:
        windows = self._windows(values)
        augmented = self._augment(windows, len(values)) if self.training else np.empty(0, int)
        ranks = self._ranks(_levels(windows))
        ranks[augmented] += self.rng.normal(0, DRIFT, ranks[augmented].shape)
        parts = [self.levels(self._level_code(ranks))]
        for signal, shape in _shapes(windows).items():
            parts.append(self.shapes[signal](self.tensor(shape)).mean(2))
        embeddings = self.embed(self.fuse(torch.cat(parts, 1)))
        return embeddings, self.identity(embeddings)

    def _augment(self, windows: dict[str, Floats], clips: int) -> Ints:
        """Make some of the clips look like another recording, in place, and return their rows."""
        rows = np.flatnonzero(self.rng.random(clips) < AUGMENTED_SHARE)
        if len(rows):
            if "acc" in windows and windows["acc"].shape[1] == 3:
                windows["acc"][rows] = rewear(windows["acc"][rows], self.rng)
            if "bvp" in windows:
                windows["bvp"][rows] = retime(windows["bvp"][rows], self.rng)
        return rows

    def _level_code(self, ranks: Floats) -> Tensor:
        """The sine and cosine of each rank at every octave, and zeros for a missing one."""
        frequencies = self.tensor(np.pi * 2 ** np.arange(OCTAVES, dtype=np.float32))
        angles = self.tensor(ranks.clip(0, 1))[..., None] * frequencies
        return torch.cat([angles.sin(), angles.cos()], 2).flatten(1).nan_to_num()

    def _windows(self, values: Floats) -> dict[str, Floats]:
        return {signal: fill_gaps(self.layout.windows(values, signal)) for signal in self.layout.columns}

    def _ranks(self, levels: Floats) -> Floats:
        ranks = [
            np.searchsorted(quantiles, level) / max(len(quantiles), 1)
            for quantiles, level in zip(self.quantiles, levels.T, strict=True)
        ]
        return np.where(np.isnan(levels), np.nan, np.transpose(ranks)).astype(np.float32)


def _levels(windows: dict[str, Floats]) -> Floats:
    """Each series' mean and roughness."""
    parts = []
    for series in windows.values():
        parts += [series.mean(axis=2), np.abs(np.diff(series)).mean(axis=2)]
    return np.hstack(parts)


def _shapes(windows: dict[str, Floats]) -> dict[str, Floats]:
    """What the convolutions read: acceleration with its swing about the mean, and the pulse wave with its slope."""
    shapes = {}
    if "acc" in windows:
        acc = np.nan_to_num(windows["acc"])
        series = np.concatenate([acc, np.linalg.norm(acc, axis=1, keepdims=True)], axis=1)
        swing = np.arcsinh((series - series.mean(axis=2, keepdims=True)) / QUIET) / 2
        shapes["acc"] = np.concatenate([np.arcsinh(acc), swing], axis=1)
    if "bvp" in windows:
        wave = standardise(windows["bvp"])
        shapes["bvp"] = np.concatenate([wave, standardise(np.gradient(wave, axis=2))], axis=1)
    return shapes


def _convolutions(channels: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for filters, width in CONVOLUTIONS:
        convolution = nn.Conv1d(channels, filters, width, stride=2, padding=width // 2, bias=False)
        layers += [convolution, nn.BatchNorm1d(filters), nn.ReLU()]
        channels = filters
    return nn.Sequential(*layers)


def _dense(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


def fit_compact(release: Samples, layout: ClipLayout, steps: int, seed: int) -> Trained:
    # One gesture for all: a person should look the same whatever they do.
    return train(lambda: Compact(release, layout, seed), release, steps, seed, np.zeros_like(release.person))
