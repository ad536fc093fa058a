"""P4's training speed against plain PyTorch, side by side on one thread and on the same pairs.

WEARAUDIT_DATA=FOLDER python benchmarks/physiogait_speed.py
"""

import time

import numpy as np
import torch
from common import public_data
from threadpoolctl import threadpool_limits
from torch import nn
from torch.nn import functional

from wearaudit.attacks.deep import MODELS
from wearaudit.attacks.deep.gestures import fit_gestures
from wearaudit.attacks.deep.layout import evenly_thinned, layout_of
from wearaudit.attacks.deep.losses import paired_batches
from wearaudit.attacks.deep.mmsnn import Siamese
from wearaudit.attacks.deep.scaling import fit_scale
from wearaudit.attacks.deep.training import BATCH, train
from wearaudit.papers.physiogait_cohorts import read_pools
from wearaudit.signals.recurrence import recurrence_images

P4 = MODELS["p4"]
# wearaudit's loss takes in every pair of a batch, about 2,000. Only as many as the plain version gets are counted.
PAIRS = BATCH
ROUNDS = 3


class PlainSequence(nn.Module):
    def __init__(self, series):
        super().__init__()
        self.first, self.second = nn.LSTM(series, 75, batch_first=True), nn.LSTM(75, 55, batch_first=True)
        self.between = nn.Sequential(nn.Dropout(0.1), nn.BatchNorm1d(75))
        self.dense = nn.Sequential(
            *(nn.Dropout(0.1), nn.BatchNorm1d(55), nn.Linear(55, 50), nn.ReLU()),
            *(nn.Dropout(0.1), nn.BatchNorm1d(50), nn.Linear(50, 40)),
        )

    def forward(self, x):
        x = self.between(self.first(x)[0].mT).mT
        return self.dense(self.second(x)[0][:, -1])


class Plain(nn.Module):
    """The same layers and stride from stock modules, on full-sized images."""

    def __init__(self, release, layout):
        super().__init__()
        layers = []
        for before, after, size, stride in ((3, 8, 11, 4), (8, 16, 5, 1), (16, 32, 3, 1)):
            layers += [nn.Conv2d(before, after, size, stride), nn.BatchNorm2d(after), nn.ReLU()]
            layers += [nn.MaxPool2d(2), nn.Dropout(0.1)]
        self.image = nn.Sequential(*layers, nn.Flatten(), nn.Linear(256, 40))
        self.layout = layout
        self.scales = {
            name: fit_scale(layout.windows(evenly_thinned(release.values), name)) for name in P4.signals[1:]
        }
        self.sequences = nn.ModuleList(PlainSequence(len(layout.columns[name])) for name in self.scales)
        self.identity = nn.Linear(160, release.people)

    def forward(self, values):
        images = recurrence_images(self.layout.windows(values, "acc").swapaxes(1, 2), (155, 220))
        parts = [self.image(torch.from_numpy(images))]
        for (name, scale), encode in zip(self.scales.items(), self.sequences, strict=True):
            parts.append(encode(torch.from_numpy(scale(self.layout.windows(values, name))).mT))
        return torch.cat(parts, 1)


def train_plain(release, layout, gesture, steps):
    network = Plain(release, layout)
    optimiser = torch.optim.AdamW(network.parameters())
    for _, rows in zip(range(steps), paired_batches(release.person, gesture, BATCH, 0), strict=False):
        first, second = np.split(rows, 2)
        sides = np.concatenate([first, second]), np.concatenate([second, np.roll(first, 1)])
        left, right = (network(release.values[side]) for side in sides)
        owners = [torch.from_numpy(release.person[side]) for side in sides]
        distance = functional.pairwise_distance(functional.normalize(left), functional.normalize(right))
        loss = torch.where(owners[0] == owners[1], distance, (1 - distance).relu()).square().mean()
        loss += functional.cross_entropy(network.identity(torch.cat([left, right])), torch.cat(owners))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()


def train_ours(release, layout, gesture, steps):
    branches = list(zip(P4.signals, P4.encoders, strict=True))
    train(lambda: Siamese(release, layout, branches), release, steps, 0, gesture)


if __name__ == "__main__":
    torch.set_num_threads(1)
    threadpool_limits(1)
    (pool,), _ = read_pools([public_data() / "stress-predict"], 1, None)
    release = pool.split(35, "random", 0).release
    given = release, layout_of(release, P4.signals), fit_gestures(release, 0)(release.values)
    rates = {train_plain: [], train_ours: []}
    for steps in (2, *[20] * ROUNDS):  # the first round warms up
        for function, found in rates.items():
            start = time.process_time()
            function(*given, steps)
            found.append(steps * PAIRS / (time.process_time() - start))
    plain, ours = (np.median(found[1:]) for found in rates.values())
    print(f"Pairs a second: plain PyTorch {plain:,.0f}, wearaudit {ours:,.0f}, ratio {ours / plain:.1f}")
