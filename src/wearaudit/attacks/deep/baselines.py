"""The four methods that PhysioGait is compared with. docs/physiogait.md says how each was interpreted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import ndimage
from scipy.special import softmax
from sklearn.svm import SVC
from torch import Tensor, nn

from wearaudit.attacks.deep.dropout import Dropout
from wearaudit.attacks.deep.gestures import motion_features
from wearaudit.attacks.deep.layout import ClipLayout, evenly_thinned
from wearaudit.attacks.deep.scaling import Scale, fit_scale, standardise
from wearaudit.attacks.deep.training import Network, Trained, train
from wearaudit.data.arrays import Floats
from wearaudit.data.errors import NotApplicableError
from wearaudit.data.samples import Samples
from wearaudit.signals.motion_windows import RATE, WINDOW

SVM_CLIPS = 12_000  # in all; the cost grows with their square
SHOTS = 20  # of each person, as B2's source enrols them
ROWS = (0, 0, 1, 0, 2, 1, 1, 2, 2, 0)  # every axis lies once above every axis
FRAME = 4  # samples in each step of B3
Q_BEFORE, S_AFTER = 6, 8  # samples from the peak: about the foot of the wave, and its notch

# Only the abstracts of the baselines' sources were consulted, so these are interpretations, not the authors' values.
SVM_C = 10
GREY_FILTERS, GREY_EMBEDDING, GREY_DROPOUT = (16, 32, 32), 128, 0.2
LSTM_UNITS = 48
SLOPE_SMOOTHING = 3  # samples in B3's moving average

_CLIPS_AT_ONCE = 256  # bounds memory


@dataclass(frozen=True)
class Svm:
    """An RBF SVM on `features` of clips. It has no embedding, so the roots of its probabilities serve."""

    features: Callable[[Floats], Floats]
    scale: Scale
    machine: SVC
    people: int

    def __call__(self, values: Floats, /) -> tuple[Floats, Floats]:
        points = self.scale(self.features(values)[..., None])[..., 0]
        votes = self.machine.decision_function(points)
        if votes.ndim == 1:
            votes = np.column_stack([-votes, votes])
        probabilities = np.zeros((len(values), self.people))
        probabilities[:, self.machine.classes_] = softmax(votes, axis=1)
        return np.sqrt(probabilities), probabilities


def _fit_svm(features: Callable[[Floats], Floats], release: Samples, seed: int, most: int = 0) -> Svm:
    """Fit on at most `most` clips of each person, or on an equal share of `SVM_CLIPS`."""
    shuffled = np.lexsort((np.random.default_rng(seed).random(len(release)), release.person))
    most = most or max(SVM_CLIPS // release.people, SHOTS)
    release = release.take(np.sort(shuffled[release.position < most]))
    blocks = np.array_split(release.values, len(release) // _CLIPS_AT_ONCE + 1)
    points = np.concatenate([features(block) for block in blocks])[..., None]
    scale = fit_scale(points)
    machine = SVC(C=SVM_C, random_state=0).fit(scale(points)[..., 0], release.person)
    return Svm(features, scale, machine, release.people)


def fit_motion_svm(release: Samples, layout: ClipLayout, seed: int) -> Svm:
    """B1: an SVM on features of acceleration."""
    return _fit_svm(partial(motion_features, layout), release, seed)


class GreyCnn(Network):
    """A classifier of grey images whose rows are the axes of acceleration, and whose columns are time."""

    def __init__(self, release: Samples, layout: ClipLayout) -> None:
        super().__init__()
        self.layout = layout
        self.scale = fit_scale(layout.windows(evenly_thinned(release.values), "acc"))
        layers: list[nn.Module] = []
        height, width = len(ROWS), layout.columns["acc"].shape[1]
        for before, after in pairwise((1, *GREY_FILTERS)):
            layers += [nn.Conv2d(before, after, 3, padding=1, bias=False), nn.BatchNorm2d(after)]
            layers += [nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()]
            height, width = (height + 1) // 2, (width + 1) // 2
        dense = [
            nn.Linear(GREY_FILTERS[-1] * height * width, GREY_EMBEDDING),
            nn.BatchNorm1d(GREY_EMBEDDING),
            nn.ReLU(),
        ]
        self.layers = nn.Sequential(*layers, nn.Flatten(), *dense)
        self.identity = nn.Sequential(Dropout(GREY_DROPOUT), nn.Linear(GREY_EMBEDDING, release.people))

    def forward(self, values: Floats) -> tuple[Tensor, Tensor]:
        axes = self.scale(self.layout.windows(values, "acc"))
        images = self.tensor(axes[:, np.array(ROWS) % axes.shape[1], :, None]).permute(0, 3, 1, 2)
        embeddings = self.layers(images)
        return embeddings, self.identity(embeddings)


def _embed(network: Trained, values: Floats) -> Floats:
    return network(values)[0]


def fit_grey_cnn(release: Samples, layout: ClipLayout, steps: int, seed: int) -> Svm:
    """B2: a network learns to tell people apart, and an SVM enrols each from a few of its embeddings."""
    network = train(lambda: GreyCnn(release, layout), release, steps, seed)
    return _fit_svm(partial(_embed, network), release, seed, SHOTS)


class BiLstm(Network):
    """Two bidirectional layers over the pulse's slope. Every step names a person, and they are fused late."""

    def __init__(self, release: Samples, layout: ClipLayout) -> None:
        super().__init__()
        self.layout = layout
        self.lstm = nn.LSTM(FRAME, LSTM_UNITS, num_layers=2, bidirectional=True)
        self.identity = nn.Linear(2 * LSTM_UNITS, release.people)

    def forward(self, values: Floats) -> tuple[Tensor, Tensor]:
        slope = np.gradient(standardise(self.layout.windows(values, "bvp")), axis=2)
        wave = standardise(ndimage.uniform_filter1d(slope, SLOPE_SMOOTHING, axis=2))
        frames = wave.reshape(len(values), -1, FRAME).swapaxes(0, 1)
        states, _ = self.lstm(self.tensor(frames))
        return states.mean(0), self.identity(states).mean(0)


def fit_bilstm(release: Samples, layout: ClipLayout, steps: int, seed: int) -> Trained:
    """B3: a bidirectional LSTM with late fusion."""
    _require_wave(layout)
    return train(lambda: BiLstm(release, layout), release, steps, seed)


def adjusted_qs(layout: ClipLayout, values: Floats) -> Floats:
    """Each clip's mean R, Q, S, Q times S, R - Q and R - S, and its seconds from peak to peak.

    R is a systolic peak. Q and S are read at fixed distances from it, since the troughs themselves wander.
    """
    wave = np.nan_to_num(layout.windows(values, "bvp")[:, 0])
    peaks = (wave == ndimage.maximum_filter1d(wave, 2 * S_AFTER + 1, axis=1)) & (wave > 0)
    inner = slice(Q_BEFORE, -S_AFTER)
    peaks, r = peaks[:, inner], wave[:, inner]
    q, s = wave[:, : r.shape[1]], wave[:, Q_BEFORE + S_AFTER :]
    counts = peaks.sum(axis=1)
    sums = [np.where(peaks, part, 0).sum(axis=1) for part in (r, q, s, q * s, r - q, r - s)]
    first_peak = peaks.argmax(axis=1)
    last_peak = peaks.shape[1] - 1 - peaks[:, ::-1].argmax(axis=1)
    means = np.array(sums) / np.where(counts, counts, np.nan)
    interval = (last_peak - first_peak) / RATE / np.where(counts > 1, counts - 1, np.nan)
    return np.column_stack([*means, interval])


def fit_adjusted_qs(release: Samples, layout: ClipLayout, seed: int) -> Svm:
    """B4: an SVM on the adjusted Q and S of the pulse."""
    _require_wave(layout)
    return _fit_svm(partial(adjusted_qs, layout), release, seed)


def _require_wave(layout: ClipLayout) -> None:
    if layout.columns["bvp"].shape[1] != WINDOW:
        raise NotApplicableError("there is no pulse wave")
