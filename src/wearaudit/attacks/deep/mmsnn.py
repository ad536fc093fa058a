"""PhysioGait's multi-modal Siamese network: an image or sequence encoder for each signal, concatenated."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from wearaudit.attacks.deep.dropout import Dropout
from wearaudit.attacks.deep.gestures import fit_gestures
from wearaudit.attacks.deep.layout import ClipLayout, evenly_thinned
from wearaudit.attacks.deep.resized import FILTERS, ResizedConvolution
from wearaudit.attacks.deep.scaling import fit_scale
from wearaudit.attacks.deep.training import Network, Trained, train
from wearaudit.data.arrays import Floats
from wearaudit.data.samples import Samples
from wearaudit.signals.recurrence import recurrence_images

# The layers' sizes follow the paper. docs/physiogait.md lists what it leaves open, such as these two.
EMBEDDING = 40  # of each encoder
DROPOUT = 0.1
LAST_MAP = (32, 2, 4)  # filters, height and width after the image encoder's third block


class ImageEncoder(Network):
    """Three convolutions over the modified recurrence image, which is drawn for each batch."""

    def __init__(self, examples: Floats) -> None:
        super().__init__()
        _, series, samples = examples.shape
        self.layers = nn.Sequential(
            *_block(ResizedConvolution(series, samples - 1), FILTERS),
            *_block(nn.Conv2d(FILTERS, 16, 5, bias=False), 16),
            *_block(nn.Conv2d(16, 32, 3, bias=False), 32),
            nn.Flatten(),
            nn.Linear(math.prod(LAST_MAP), EMBEDDING),
        )

    def forward(self, windows: Floats) -> Tensor:
        return self.layers(self.tensor(recurrence_images(windows.swapaxes(1, 2))))


def _block(convolution: nn.Module, filters: int) -> list[nn.Module]:
    # Rectifying after the pooling gives the same values for a quarter of the work.
    return [convolution, nn.BatchNorm2d(filters), nn.MaxPool2d(2), nn.ReLU(), Dropout(DROPOUT)]


class SequenceEncoder(Network):
    """LSTM layers of 75 and 55 units, then dense layers of 50 and 40."""

    def __init__(self, examples: Floats) -> None:
        super().__init__()
        self.scale = fit_scale(examples)
        self.first, self.second = _lstm(examples.shape[1], 75), _lstm(75, 55)
        self.between = nn.Sequential(Dropout(DROPOUT), nn.BatchNorm1d(75))
        self.dense = nn.Sequential(
            Dropout(DROPOUT),
            nn.BatchNorm1d(55),
            nn.Linear(55, 50),
            nn.ReLU(),
            Dropout(DROPOUT),
            nn.BatchNorm1d(50),
            nn.Linear(50, EMBEDDING),
        )

    def forward(self, windows: Floats) -> Tensor:
        states, _ = self.first(self.tensor(self.scale(windows).transpose(2, 0, 1)))
        states, _ = self.second(self.between(states.flatten(0, 1)).view_as(states))
        return self.dense(states[-1])


def _lstm(inputs: int, units: int) -> nn.LSTM:
    """With the forget gates open at the start, so that early samples reach the last state."""
    layer = nn.LSTM(inputs, units)
    nn.init.ones_(layer.get_parameter("bias_ih_l0")[units : 2 * units])
    return layer


class Siamese(Network):
    """One of the twin sub-networks. They share every weight, so one copy serves both sides of a pair."""

    def __init__(self, release: Samples, layout: ClipLayout, branches: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.layout, self.signals = layout, [signal for signal, _ in branches]
        examples = evenly_thinned(release.values)
        self.encoders = nn.ModuleList()
        for signal, kind in branches:
            encoder = ImageEncoder if kind == "cnn" else SequenceEncoder
            self.encoders.append(encoder(layout.windows(examples, signal)))
        self.identity = nn.Linear(EMBEDDING * len(branches), release.people, bias=False)

    def forward(self, values: Floats) -> tuple[Tensor, Tensor]:
        branches = zip(self.signals, self.encoders, strict=True)
        parts = [encode(self.layout.windows(values, signal)) for signal, encode in branches]
        embeddings = torch.cat(parts, 1)
        return embeddings, self.identity(embeddings)


def fit_siamese(
    release: Samples, layout: ClipLayout, branches: Sequence[tuple[str, str]], steps: int, seed: int
) -> Trained:
    gesture = fit_gestures(release, seed)(release.values)
    return train(lambda: Siamese(release, layout, branches), release, steps, seed, gesture)
