"""The training loop that every network shares."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wearaudit.attacks.deep.isolation import SeededLayers, one_thread
from wearaudit.attacks.deep.losses import joint_loss, paired_batches
from wearaudit.data.arrays import Floats, Ints
from wearaudit.data.samples import Samples

# The paper leaves these open, and they are empirical. A higher rate learns in fewer steps, and less steadily.
BATCH = 64
LEARNING_RATE, WEIGHT_DECAY = 0.01, 0.05
WARM_UP = 0.1  # the share of the steps over which the rate rises; it then falls to 0


class Network(nn.Module):
    """Called on rows of clips, it gives their embeddings and each person's logit."""

    def tensor(self, values: Floats | Ints) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(next(self.parameters()).device)


@dataclass(frozen=True)
class Trained:
    """A network as a `ClipClassifier`."""

    network: Network

    def __call__(self, values: Floats, /) -> tuple[Floats, Floats]:
        with one_thread(), torch.inference_mode():
            embeddings, logits = self.network(values)
            return functional.normalize(embeddings).cpu().numpy(), logits.softmax(1).cpu().numpy()


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def train(
    make: Callable[[], Network], release: Samples, steps: int, seed: int, gesture: Ints | None = None
) -> Trained:
    """Train with the joint loss if each clip's `gesture` is given, and as a plain classifier if not."""
    with one_thread():
        with SeededLayers(seed):
            network = make()
        network.to(best_device())
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        groups = np.zeros_like(release.person) if gesture is None else gesture
        batches = paired_batches(release.person, groups, BATCH, seed)
        for step, rows in zip(range(steps), batches, strict=False):
            done = (step + 0.5) / steps
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            embeddings, logits = network(release.values[rows])
            person = network.tensor(release.person[rows]).long()
            if gesture is None:
                loss = functional.cross_entropy(logits, person)
            else:
                loss = joint_loss(
                    embeddings, logits, person, network.tensor(gesture[rows]), network.tensor(rows)
                )
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        optimiser.zero_grad()
    return Trained(network.eval())
