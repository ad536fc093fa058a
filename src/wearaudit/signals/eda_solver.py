"""The linear algebra of the skin-conductance model, at a cost linear in the number of samples.

The unknowns are the phasic part p and the coefficients c of the tonic spline Bc. The driver is Ap, where A
applies the three `taps` of the recursion that inverts the Bateman response. Everything here rests on minimising

    sum(weights * (y - p - Bc)**2) / 2 + sum(bending * diff(c, 2)**2) / 2 + sum(hold * (Ap)**2) / 2 - push @ Ap

Row i of `basis` holds the four B-splines at sample i of a knot span. If each coefficient is eliminated right after
the last sample that it touches, no unknown is ever tied to more than six others, and the factor stays banded.
"""

import numpy as np

from wearaudit.data.arrays import Floats, compiled

# Of the interior-point method. Tighter limits cost more steps, and part small spikes from zero more sharply.
_MOST_STEPS = 60
_START = 5  # the first driver and its dual, in units of the noise: well inside the positive region
_TO_BOUNDARY = 0.99  # the share of the way to zero that one step may go
_LEAST_TARGET = 1e-4  # of the duality gap: aiming lower would make the system ill-conditioned
_GAP_TOLERANCE, _INFEASIBILITY_TOLERANCE = 3e-3, 1e-4
_LONG_STEP = 0.5  # the parts returned are those of a full step, so the last must come near one


@compiled
def factorise(
    weights: Floats, basis: Floats, bending: Floats, taps: Floats, hold: Floats
) -> tuple[Floats, Floats]:
    """LDL' factors, as one row for each sample and one for each coefficient.

    A row is the inverse pivot, the multipliers of the next two samples, and those of the open coefficients.
    """
    count, span, size = len(weights), len(basis), len(bending) + 2
    samples, knots = np.empty((count, 7)), np.zeros((size + 3, 6))
    spline = np.zeros((size + 3, 4))  # the upper band of the block that ties coefficients to each other
    for j in range(size - 2):
        for k, (left, right) in enumerate(((1.0, -2.0), (-2.0, 1.0), (1.0, 0.0))):
            spline[j + k, 0] += bending[j] * left * left
            spline[j + k, 1] += bending[j] * left * right
        spline[j, 2] += bending[j]
    # What elimination has added so far: among the next two samples, and between them and the open coefficients.
    first = between = second = 0.0
    ties, row = np.zeros((2, 4)), np.empty(4)
    t0, t1, t2 = taps[0], taps[1], taps[2]
    for j in range(size):
        for i in range(j * span, min((j + 1) * span, count)):
            h1 = hold[i + 1] if i + 1 < count else 0.0
            h2 = hold[i + 2] if i + 2 < count else 0.0
            inverse = 1 / (first + weights[i] + t0 * t0 * hold[i] + t1 * t1 * h1 + t2 * t2 * h2)
            near, far = between + t0 * t1 * h1 + t1 * t2 * h2, t0 * t2 * h2
            samples[i, 0], samples[i, 1], samples[i, 2] = inverse, near * inverse, far * inverse
            first, between, second = (
                second - near * near * inverse,
                -near * far * inverse,
                -far * far * inverse,
            )
            b = i - j * span
            for k in range(4):
                row[k] = ties[0, k] + weights[i] * basis[b, k]
                samples[i, 3 + k] = row[k] * inverse
                ties[0, k], ties[1, k] = ties[1, k] - near * row[k] * inverse, -far * row[k] * inverse
            for k in range(4):
                for m in range(k, 4):
                    spline[j + k, m - k] += weights[i] * basis[b, k] * basis[b, m] - row[k] * row[m] * inverse
        inverse = 1 / spline[j, 0]
        near, far = ties[0, 0], ties[1, 0]
        knots[j, 0], knots[j, 1], knots[j, 2] = inverse, near * inverse, far * inverse
        first -= near * near * inverse
        between -= near * far * inverse
        second -= far * far * inverse
        for k in range(1, 4):
            share = knots[j, 2 + k] = spline[j, k] * inverse
            ties[0, k - 1], ties[1, k - 1] = ties[0, k] - near * share, ties[1, k] - far * share
            for m in range(k, 4):
                spline[j + k, m - k] -= share * spline[j, m]
        ties[0, 3] = ties[1, 3] = 0.0
    return samples, knots


@compiled
def solve(
    samples: Floats, knots: Floats, weighted: Floats, basis: Floats, taps: Floats, push: Floats
) -> tuple[Floats, Floats]:
    """The phasic part and the coefficients, from the factors and `weighted`, which is weights * y."""
    count, span, size = len(weighted), len(basis), len(knots) - 3
    p, c = np.empty(count), np.zeros(size + 3)
    t0, t1, t2 = taps[0], taps[1], taps[2]
    first = second = 0.0
    for j in range(size):
        c0, c1, c2, c3 = c[j], c[j + 1], c[j + 2], c[j + 3]
        for i in range(j * span, min((j + 1) * span, count)):
            y, b = weighted[i], i - j * span
            right_side = y + t0 * push[i]
            if i + 1 < count:
                right_side += t1 * push[i + 1]
            if i + 2 < count:
                right_side += t2 * push[i + 2]
            value = first + right_side
            p[i] = value * samples[i, 0]
            first, second = second - samples[i, 1] * value, -samples[i, 2] * value
            c0 += y * basis[b, 0] - samples[i, 3] * value
            c1 += y * basis[b, 1] - samples[i, 4] * value
            c2 += y * basis[b, 2] - samples[i, 5] * value
            c3 += y * basis[b, 3] - samples[i, 6] * value
        first, second = first - knots[j, 1] * c0, second - knots[j, 2] * c0
        c[j], c[j + 1] = c0 * knots[j, 0], c1 - knots[j, 3] * c0
        c[j + 2], c[j + 3] = c2 - knots[j, 4] * c0, c3 - knots[j, 5] * c0
    first = second = 0.0
    for j in range(size - 1, -1, -1):
        c1, c2, c3 = c[j + 1], c[j + 2], c[j + 3]
        c0 = c[j] - knots[j, 1] * first - knots[j, 2] * second
        c[j] = c0 = c0 - knots[j, 3] * c1 - knots[j, 4] * c2 - knots[j, 5] * c3
        for i in range(min((j + 1) * span, count) - 1, j * span - 1, -1):
            rest = p[i] - samples[i, 3] * c0 - samples[i, 4] * c1 - samples[i, 5] * c2 - samples[i, 6] * c3
            first, second = rest - samples[i, 2] * second - samples[i, 1] * first, first
            p[i] = first
    return p, c[:size]


@compiled
def sparse_driver(
    y: Floats, weights: Floats, basis: Floats, bending: Floats, taps: Floats, prices: Floats, scale: Floats
) -> tuple[Floats, Floats, Floats]:
    """The driver, phasic part and coefficients that fit best when the driver is non-negative and costs `prices`.

    This is Mehrotra's interior-point method. `scale` is the size of the noise at each sample.
    """
    count = len(y)
    driver, dual, weighted = np.empty(count), np.empty(count), np.empty(count)
    hold, push, inverse = np.empty(count), np.empty(count), np.empty(count)
    move, dual_move = np.zeros(count), np.zeros(count)
    for i in range(count):
        driver[i] = _START * scale[i]
        dual[i] = _START / scale[i]
        weighted[i] = weights[i] * y[i]
    unmet = 1.0  # the share of the starting point's infeasibility that is left
    for _ in range(_MOST_STEPS):
        gap = 0.0
        for i in range(count):
            inverse[i] = 1 / driver[i]
            hold[i] = dual[i] * inverse[i]
            gap += driver[i] * dual[i] / count
        samples, knots = factorise(weights, basis, bending, taps, hold)
        target, step = 0.0, 1.0
        for correcting in (False, True):  # predict a step, and then correct it
            for i in range(count):
                dual_move[i] = (target - move[i] * dual_move[i]) * inverse[i] if correcting else 0.0
                push[i] = dual_move[i] + dual[i] - prices[i]
            p, c = solve(samples, knots, weighted, basis, taps, push)
            move[0] = taps[0] * p[0] - driver[0]
            move[1] = taps[0] * p[1] + taps[1] * p[0] - driver[1]
            for i in range(2, count):
                move[i] = taps[0] * p[i] + taps[1] * p[i - 1] + taps[2] * p[i - 2] - driver[i]
            overshoot, cross = 0.0, 0.0
            for i in range(count):
                dual_move[i] -= dual[i] + hold[i] * move[i]
                overshoot = max(overshoot, max(-move[i] * inverse[i], -dual_move[i] / dual[i]))
                cross += move[i] * dual_move[i] / count
            step = _TO_BOUNDARY / max(overshoot, _TO_BOUNDARY)
            target = max(gap * (1 - step + step * step * cross / gap) ** 3, _LEAST_TARGET)
        for i in range(count):
            driver[i] += step * move[i]
            dual[i] += step * dual_move[i]
        unmet *= 1 - step
        if gap < _GAP_TOLERANCE and unmet < _INFEASIBILITY_TOLERANCE and step > _LONG_STEP:
            break
    for i in range(count):
        # At the optimum one of the two is zero, and the method stops just short of it.
        if driver[i] < dual[i] * scale[i] ** 2:
            driver[i] = 0.0
    return driver, p, c
