"""Each person's density over one or two numbers: half a Student-t, half a t-kernel estimate.

The kernels live in the person's own whitened space, so they follow a thin line such as calories against
steps, which neighbours in Euclidean space miss. The tails fall as (1 + r²)^-3: 4 degrees of freedom in
two dimensions and 5 in one.
"""

import math
from dataclasses import dataclass

import numpy as np

from wearaudit.attacks.base import Pairs
from wearaudit.data.arrays import Floats, Ints, compiled, median

BANDWIDTH = 0.35
MAX_KERNELS = 96
LANES, BATCH = 16, 512  # numbers that a processor takes at once, and that stay in its nearest cache
PRIOR_SAMPLES = 2.0  # the cohort's typical shape counts as this many samples of each person


@dataclass(frozen=True)
class Densities:
    shapes: Floats  # people x (mean x, mean y, the whitening matrix's a, b, c)
    kernels: Floats  # dimensions x kernels, whitened
    bounds: Ints  # person p's kernels are bounds[p]:bounds[p + 1]
    dimensions: int

    @property
    def deviations(self) -> Floats:
        """In one dimension, the scale of each person who has points."""
        return 1 / (5**0.5 * self.shapes[self.bounds[1:] > self.bounds[:-1], 2])

    def __call__(self, points: Floats, pairs: Pairs, relative_to: Floats | None = None) -> Floats:
        """Each pair's density, up to a common factor, over its row's entry in `relative_to`.

        It is 1 where the row is incomplete or the person had no points.
        """
        x, y = _axes(points)
        base = np.ones(len(x), np.float32) if relative_to is None else relative_to
        scale = BANDWIDTH**-self.dimensions
        found = np.ones(len(pairs.rows), np.float32)
        room = np.empty((3, BATCH), np.float32), np.empty(BATCH, np.uint64)
        _evaluate(x, y, base, *pairs, self.shapes, self.kernels, self.bounds, scale, found, *room)
        return found


def fit_densities(points: Floats, bounds: Ints) -> Densities:
    """Fit on complete, roughly standardised `points` (samples x 1 or 2). Person p's start at `bounds[p]`."""
    x, y = _axes(points)
    dimensions = points.shape[1]
    kept = np.zeros(len(bounds), np.int64)
    np.minimum(bounds[1:] - bounds[:-1], MAX_KERNELS).cumsum(out=kept[1:])
    shapes, kernels = np.zeros((len(bounds) - 1, 5), np.float32), np.zeros((dimensions, kept[-1]), np.float32)
    _fit(x, y, bounds, _typical_shape(x, y, bounds, dimensions), kept, shapes, kernels)
    return Densities(shapes, kernels, kept, dimensions)


def _axes(points: Floats) -> tuple[Floats, Floats]:
    # One dimension is two with nothing along the second, so that one compiled loop serves both.
    x = np.array(points[:, 0], np.float32)
    return x, np.array(points[:, 1], np.float32) if points.shape[1] > 1 else np.zeros(len(x), np.float32)


def _typical_shape(x: Floats, y: Floats, bounds: Ints, dimensions: int) -> tuple[float, float, float]:
    """The median person's variances and covariance."""
    moments, counts = np.zeros((3, len(bounds) - 1)), bounds[1:] - bounds[:-1]
    _moments(x, y, bounds, moments)
    varied = moments[:2] > 1e-12
    # Where nobody varies, people are either constant or seen only once.
    fallback = 1e-3 if counts.max() > 1 else 0.25
    xx = median(moments[0][varied[0]], fallback)
    if dimensions == 1:
        return xx, fallback, 0.0
    yy = median(moments[1][varied[1]], fallback)
    both = moments[:, varied[0] & varied[1] & (counts > 2)]
    correlation = median(both[2] / np.sqrt(both[0] * both[1]), 0.0)
    return xx, yy, min(max(correlation, -0.9999), 0.9999) * math.sqrt(xx * yy)


@compiled
def _moments(x: Floats, y: Floats, bounds: Ints, moments: Floats) -> None:
    """Fill in each person's two variances and covariance."""
    for p in range(len(bounds) - 1):
        xs, ys = x[bounds[p] : bounds[p + 1]], y[bounds[p] : bounds[p + 1]]
        n = len(xs)
        if n < 2:
            continue
        mx = my = xx = yy = xy = 0.0
        for i in range(n):
            mx += xs[i]
            my += ys[i]
        for i in range(n):
            dx, dy = xs[i] - mx / n, ys[i] - my / n
            xx += dx * dx
            yy += dy * dy
            xy += dx * dy
        moments[0, p], moments[1, p], moments[2, p] = xx / (n - 1), yy / (n - 1), xy / (n - 1)


@compiled
def _fit(
    x: Floats,
    y: Floats,
    bounds: Ints,
    typical: tuple[float, float, float],
    kept: Ints,
    shapes: Floats,
    kernels: Floats,
) -> None:
    """Fill in the `shapes`, and the `kernels`, of which person p has `kept[p]:kept[p + 1]`."""
    dimensions = len(kernels)
    freedom = 6.0 - dimensions
    for p in range(len(shapes)):
        xs, ys = x[bounds[p] : bounds[p + 1]], y[bounds[p] : bounds[p + 1]]
        n, count = len(xs), kept[p + 1] - kept[p]
        if n == 0:
            continue
        mx, my = np.float64(xs[0]), np.float64(ys[0])
        a = b = c = 0.0
        for _ in range(7):  # expectation-maximisation; the first round weights all samples alike
            total = sx = sy = sxx = syy = sxy = 0.0
            for i in range(n):
                dx, dy = xs[i] - mx, ys[i] - my
                u, v = a * dx, b * dx + c * dy
                weight = 6.0 / freedom / (1.0 + u * u + v * v)
                total += weight
                sx += weight * dx
                sy += weight * dy
                sxx += weight * dx * dx
                syy += weight * dy * dy
                sxy += weight * dx * dy
            mx += sx / total
            my += sy / total
            norm = freedom / (n + PRIOR_SAMPLES)
            xx = (sxx - sx * sx / total + PRIOR_SAMPLES * typical[0]) * norm
            yy = (syy - sy * sy / total + PRIOR_SAMPLES * typical[1]) * norm
            xy = (sxy - sx * sy / total + PRIOR_SAMPLES * typical[2]) * norm
            a = 1.0 / np.sqrt(xx)
            c = 1.0 / np.sqrt(max(yy - xy * xy / xx, 1e-9 * yy)) if dimensions == 2 else 1.0
            b = -c * xy / xx
        shapes[p, 0], shapes[p, 1], shapes[p, 2], shapes[p, 3], shapes[p, 4] = mx, my, a, b, c
        for k in range(count):
            i = (k * n) // count
            kernels[-1, kept[p] + k] = (b * (xs[i] - mx) + c * (ys[i] - my)) / BANDWIDTH
            kernels[0, kept[p] + k] = a * (xs[i] - mx) / BANDWIDTH


@compiled
def _bell(u: np.float32, v: np.float32) -> np.float32:
    t = np.float32(1) / (np.float32(1) + u * u + v * v)
    return t * t * t


@compiled
def _evaluate(
    x: Floats,
    y: Floats,
    base: Floats,
    rows: Ints,
    edges: Ints,
    shapes: Floats,
    kernels: Floats,
    bounds: Ints,
    scale: float,
    found: Floats,
    work: Floats,
    where: Ints,
) -> None:
    """A person's rows are taken a batch at a time. `work` is room for three numbers on each, and `where` for one."""
    narrow, plane = np.float32(1 / BANDWIDTH), np.float32(len(kernels) - 1)
    u, v, sums = work[0], work[1], work[2]
    for p in range(len(shapes)):
        ku, kv = kernels[0, bounds[p] : bounds[p + 1]], kernels[-1, bounds[p] : bounds[p + 1]]
        if not len(ku):
            continue
        mx, my, a, b, c = shapes[p, 0], shapes[p, 1], shapes[p, 2], shapes[p, 3], shapes[p, 4]
        height = np.float32(scale / len(ku))
        i, stop = (
            np.uint64(edges[p]),
            np.uint64(edges[p + 1]),
        )  # unsigned, which spares the test for a negative
        while i < stop:
            n = np.uint64(0)
            while i < stop and n < BATCH:
                dx, dy = x[np.uint32(rows[i])] - mx, y[np.uint32(rows[i])] - my
                u[n], v[n], where[n] = a * dx, b * dx + c * dy, i
                n += np.uint64(dx + dy == dx + dy)
                i += np.uint64(1)
            count = np.int64(n)
            padded = (count + LANES - 1) // LANES * LANES  # spares the loops below a slow scalar tail
            for j in range(padded):
                du, dv = (u[j], v[j]) if j < count else (np.float32(0), np.float32(0))
                sums[j], u[j], v[j] = _bell(du, dv) / height, du * narrow, dv * narrow
            fours = len(ku) // 4 * 4  # four kernels to a pass keep the processor busier than one
            for k in range(0, fours, 4):
                u0, u1, u2, u3 = ku[k], ku[k + 1], ku[k + 2], ku[k + 3]
                v0, v1, v2, v3 = kv[k] * plane, kv[k + 1] * plane, kv[k + 2] * plane, kv[k + 3] * plane
                for j in range(padded):
                    first = _bell(u[j] - u0, v[j] - v0) + _bell(u[j] - u1, v[j] - v1)
                    sums[j] += first + _bell(u[j] - u2, v[j] - v2) + _bell(u[j] - u3, v[j] - v3)
            for k in range(fours, len(ku)):
                u0, v0 = ku[k], kv[k] * plane
                for j in range(padded):
                    sums[j] += _bell(u[j] - u0, v[j] - v0)
            for j in range(count):
                found[where[j]] = min(
                    a * c * height * sums[j] / base[np.uint32(rows[where[j]])], np.float32(1e6)
                )
