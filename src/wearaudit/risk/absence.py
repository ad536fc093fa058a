"""Whether to believe a match, when the target may not be in the release at all.

A high score is poor evidence, since an absent person outscores everyone for their nearest look-alike. What
tells is the whole profile of scores: the target's samples should resemble each person in the release just
as much as the matched person's own samples do.
"""

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints


def best_match(known: Floats, released: Floats, barred: Ints | None = None) -> tuple[Ints, Floats]:
    """Each target's match, and how unlike that person they are.

    `known` (targets x people) and `released` (people x people) hold mean scores. `barred` takes one
    person out of the release for each target.
    """
    allowed = np.ones(known.shape, bool)
    if barred is not None:
        allowed[np.arange(len(known)), barred] = False
    match = np.where(allowed, known, -np.inf).argmax(axis=1)
    scale = max(float(np.diag(released).mean() - released.mean()), 1e-9)
    return match, np.sqrt(np.mean((known - released[match]) ** 2, axis=1, where=allowed)) / scale


def rehearse_threshold(later: Floats, released: Floats, owners: Ints) -> float:
    """A threshold from a release's own later samples: midway, in ratio, between a typical right match and a
    typical match when the owner is barred. Medians are steadier on few people than the best cut is."""
    match, present = best_match(later, released)
    _, absent = best_match(later, released, barred=owners)
    right = present[match == owners]
    threshold = float(np.sqrt(np.median(right) * np.median(absent))) if len(right) else -1.0
    # Where believing matches does more harm than good, the attacker calls everyone absent.
    return threshold if np.sum(right <= threshold) > np.sum(absent <= threshold) else -1.0


def decide(known: Floats, released: Floats, threshold: float, owners: Ints) -> Bools:
    """Whether the attacker is right about each target: names them, or calls absent one whose owner is -1."""
    match, distance = best_match(known, released)
    return np.asarray(np.where(distance <= threshold, match, -1) == owners)
