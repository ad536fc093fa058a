"""Dropout that leaves PyTorch's global generator alone."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Has a private generator, so that fits in other threads cannot change what it drops."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share = share
        self.seed = int(torch.randint(1 << 62, ()))
        self.generator: torch.Generator | None = None

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        if self.generator is None:
            self.generator = torch.Generator(x.device).manual_seed(self.seed)
        mask = torch.empty_like(x).uniform_(generator=self.generator).ge_(self.share)
        return x * mask.div_(1 - self.share)
