"""The image encoder's first convolution, without ever making the enlarged image on a CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wearaudit.data.arrays import Floats, Ints, compiled

IMAGE = (155, 220)  # the paper's
KERNEL, FILTERS = 11, 8  # the paper's
STRIDE = 4  # which the paper leaves open


class ResizedConvolution(nn.Module):
    """Enlarge square images bilinearly to 155 x 220, then apply 8 filters of 11 x 11 with a stride of 4.

    Both steps are linear, so on a CPU the enlargement is folded into the filters: each place in the output
    gets a separate small filter over the cells that it draws on. The result is the same but for rounding.
    """

    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.weight = nn.Conv2d(channels, FILTERS, KERNEL, bias=False).weight
        self.down, self.rows = _footprints(side, IMAGE[0])
        self.across, self.columns = _footprints(side, IMAGE[1])

    def forward(self, images: Tensor) -> Tensor:
        """Batch x channels x side x side, to batch x 8 x 37 x 53. No gradient reaches the images."""
        if images.device.type != "cpu":
            return self.unfolded(images)
        planes = images.transpose(0, 1).flatten(0, 1)  # (channels x batch) x side x side
        cells = planes.flatten(1).T.contiguous().view(*images.shape[2:], -1)
        halfway = torch.einsum("yau,fcuv->yvacf", self.down, self.weight).contiguous()
        fixed = cells.numpy(), self.across.numpy(), self.rows, self.columns
        maps = _Folded.apply(halfway, fixed)  # type: ignore[no-untyped-call]
        return maps.permute(0, 3, 1, 2)

    def unfolded(self, images: Tensor) -> Tensor:
        """The two steps one after the other, as on a GPU."""
        enlarged = functional.interpolate(images, IMAGE, mode="bilinear")
        return functional.conv2d(enlarged, self.weight, stride=STRIDE)


def _footprints(side: int, size: int) -> tuple[Tensor, Ints]:
    """Along one axis: how much each cell gives each tap (places x cells x taps), and each place's first cell."""
    enlarge = functional.interpolate(torch.eye(side)[None], size, mode="linear")[0]
    weights = enlarge.unfold(1, KERNEL, STRIDE).transpose(0, 1)
    used = (weights.sum(2) > 0).int()
    span = int(used.sum(1).max())
    firsts = used.argmax(1).clamp(max=side - span)
    cells = firsts[:, None] + torch.arange(span)
    return weights.gather(1, cells[..., None].expand(-1, -1, KERNEL)).contiguous(), firsts.numpy()


class _Folded(torch.autograd.Function):
    """`halfway` holds the filters with the rows folded in: places down x taps across x rows x channels x 8."""

    @staticmethod
    def forward(context: Any, halfway: Tensor, fixed: tuple[Floats, Floats, Ints, Ints]) -> Tensor:
        context.fixed = fixed
        cells, _, rows, columns = fixed
        context.shape = halfway.shape
        batch = cells.shape[2] // halfway.shape[3]
        maps = torch.empty(len(rows), len(columns), FILTERS, batch, dtype=halfway.dtype)
        _sweep(*fixed, halfway.detach().numpy(), maps.numpy(), False)
        return maps.view(-1, batch).T.contiguous().view(batch, *maps.shape[:3])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        cells, across, rows, columns = context.fixed
        maps = gradient.flatten(1).T.contiguous().view(*gradient.shape[1:], -1)
        halfway = gradient.new_empty(context.shape)
        _sweep(cells, across, rows, columns, halfway.numpy(), maps.numpy(), True)
        return halfway, None


@compiled
def _sweep(
    cells: Floats, across: Floats, rows: Ints, columns: Ints, halfway: Floats, maps: Floats, backward: bool
) -> None:
    """Fill `maps` from `halfway`, or `halfway`'s gradient from that of `maps`.

    `cells` are side x side x (channels x batch). One row of the output is done at a time, which fits in the cache.
    """
    side, tall, channels = len(cells), halfway.shape[2], halfway.shape[3]
    width, wide, _ = across.shape
    depth = tall * channels
    taps = across.reshape(width * wide, KERNEL)
    strip = np.empty((side, tall, cells.shape[2]), np.float32)
    under = strip.reshape(side * depth, -1)
    filters = np.empty((width, wide * depth, FILTERS), np.float32)
    flat = filters.reshape(width * wide, -1)
    for y in range(len(rows)):
        for a in range(tall):
            for j in range(side):
                source, target = cells[rows[y] + a, j], strip[j, a]
                for k in range(len(source)):
                    target[k] = source[k]
        row_filters = halfway[y].reshape(KERNEL, -1)
        if not backward:
            np.dot(taps, row_filters, flat)
        for x in range(width):
            patch = under[columns[x] * depth : (columns[x] + wide) * depth]
            if backward:
                np.dot(patch, maps[y, x].T, filters[x])
            else:
                np.dot(filters[x].T, patch, maps[y, x])
        if backward:
            np.dot(taps.T, flat, row_filters)
