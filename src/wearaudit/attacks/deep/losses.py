"""The paper's joint loss, and the batches of pairs that it is taken over."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wearaudit.data.arrays import Ints
from wearaudit.data.samples import group_starts

# The paper leaves these open. Embeddings have length 1, so a distance of 1 is an angle of 60°.
MARGIN = 1.0
CONTRASTIVE_WEIGHT, IDENTIFICATION_WEIGHT = 1.0, 1.0


def contrastive_loss(distances: Tensor, similar: Tensor, dissimilar: Tensor) -> Tensor:
    """Half of: the similar pairs' mean squared distance, plus the dissimilar pairs' mean squared shortfall
    from the margin. Each kind counts equally, however many pairs it has."""
    pull = _mean_where(similar, distances.square())
    push = _mean_where(dissimilar, (MARGIN - distances).relu().square())
    return (pull + push) / 2


def _mean_where(chosen: Tensor, values: Tensor) -> Tensor:
    """0 if none is chosen."""
    return torch.where(chosen, values, 0).sum() / chosen.sum().clamp(min=1)


def joint_loss(embeddings: Tensor, logits: Tensor, person: Tensor, gesture: Tensor, clip: Tensor) -> Tensor:
    """The weighted losses over every pair of a batch, each of whose clips was encoded once.

    A pair is similar if it is two clips of one person in one gesture, and dissimilar if it is of two people.
    """
    unit = functional.normalize(embeddings)
    distances = (2 - 2 * unit @ unit.T).clamp(min=1e-12).sqrt()
    same = person[:, None] == person
    similar = same & (gesture[:, None] == gesture) & (clip[:, None] != clip)
    identification = functional.cross_entropy(logits, person)
    contrastive = contrastive_loss(distances, similar, torch.logical_not(same))
    return CONTRASTIVE_WEIGHT * contrastive + IDENTIFICATION_WEIGHT * identification


def paired_batches(person: Ints, gesture: Ints, size: int, seed: int) -> Iterator[Ints]:
    """Endless rows, in which row i + size / 2 is similar to row i. Every person is drawn equally often.

    A clip that is alone in its gesture has no partner, and appears twice.
    """
    rng = np.random.default_rng(seed)
    order = np.lexsort((gesture, person))
    _, firsts, counts = np.unique(person[order], return_index=True, return_counts=True)
    # A group is one person's clips of one gesture.
    group = np.cumsum(group_starts(person[order], gesture[order]))
    start = np.searchsorted(group, group, "left")
    stop = np.searchsorted(group, group, "right")
    while True:
        people = rng.integers(len(firsts), size=size // 2)
        rows = firsts[people] + rng.integers(counts[people])
        alike = stop[rows] - start[rows]
        onwards = rng.integers(1, np.maximum(alike, 2))
        partners = start[rows] + (rows - start[rows] + onwards) % alike
        yield order[np.concatenate([rows, partners])]
