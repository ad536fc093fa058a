"""Ranking in a large cohort, without scoring every known sample against every person.

For each run of known samples, a cheap sketch shortlists the candidates and only those are scored. The owner is
found if they are on the list and beat it. An owner whom the sketch missed is scored against ever more random
rivals, so a clue that the sketch cannot see still counts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from wearaudit.attacks.base import Pairs, Shortlister
from wearaudit.data.arrays import Bools, Floats, Ints, ranges, slices
from wearaudit.data.samples import Samples
from wearaudit.risk.ranks import TIE

LISTED = 64  # candidates for each run
DEEPER = 5  # times as many, where the owner wins narrowly
NEAR_PROBES, FAR_PROBES = 6, 16  # rivals from lower on the list, who stand for the rest in the owner's rank
SINGLES, RUNS = 8, 3  # of each target, for single samples and for longer runs
GLIMPSE, FINALISTS = 56, 24  # of a long run: the samples that all candidates get, and who gets the rest
GLANCE = 24  # samples in place of a glimpse, among many more candidates than the list holds
CONTENDERS = 300  # an owner who ranks in the best 1 of so many may still be matched, by elimination
MAX_PAIRS = 2_000_000  # scored at once
CHECKS = 10_000_000  # pairs, for one round against random rivals


def draw_runs(known: Samples, length: int, rng: np.random.Generator) -> tuple[Ints, Ints, Ints]:
    """Runs of `length` samples (0 for all), evenly spread through each target's: target, first row, length."""
    counts = known.counts
    if not length:
        return np.arange(known.people), known.bounds[:-1], counts
    possible = np.maximum(counts - length + 1, 0)
    each = np.minimum(possible, SINGLES if length == 1 else RUNS if length <= 7 else 1)
    target = np.repeat(np.arange(known.people), each)
    part = ranges(np.zeros_like(each), each) + rng.random(known.people)[target]
    return (
        target,
        known.bounds[target] + (part * possible[target] / each[target]).astype(int),
        np.full(len(target), length),
    )


def rank_shortlisted(
    scorer: Shortlister, known: Samples, owners: Ints, length: int, groups: Ints | None, seed: Sequence[int]
) -> tuple[list[Ints], Any]:
    """Each target's ranks, and the merits of each run's shortlist as a sparse array: runs x people.

    With `groups`, the candidates are those in the owner's group.
    """
    rng = np.random.default_rng(seed)
    people = len(scorer.sketches)
    target, first, lengths = draw_runs(known, length, rng)
    if not len(target):
        return [np.empty((0, 2), int)] * known.people, sparse.csr_array((0, people))
    owner = owners[target]
    starts = np.cumsum(lengths) - lengths
    values = known.values[ranges(first, lengths)]
    listed = min(LISTED, people)
    centres = np.add.reduceat(scorer.sketch(values), starts) / lengths[:, None].astype(np.float32)
    deep, rivals, weights = _candidates(scorer.sketches, centres, listed, owner, groups, rng)

    if not length and deep.shape[1]:
        # Matching one to one needs owners on the list even where they do not win, so this list is drawn with care.
        wide = np.hstack([rivals[:, :listed], deep])
        rough = _glimpse(scorer, values, starts, lengths, wide, GLANCE)
        if groups is not None:
            rough[groups[wide] != groups[owner, None]] = -np.inf
        wide = np.take_along_axis(wide, np.argsort(-rough, axis=1), 1)
        rivals[:, :listed], deep = wide[:, :listed], wide[:, listed : 2 * listed]

    own = _totals(scorer, values, starts, lengths, owner[:, None])

    def leads(runs: Ints, candidates: Ints) -> Floats:
        """How far each candidate scores above the owner."""
        return _leads(scorer, values, starts[runs], lengths[runs], owner[runs], own[runs], candidates)

    totals = own + leads(np.arange(len(owner)), rivals)
    margin = TIE * (1 + np.abs(own))
    counted = weights * _allowed(rivals, owner, groups)
    above, level = (
        np.sum(counted * (totals > own + margin), axis=1),
        np.sum(counted * (np.abs(totals - own) <= margin), axis=1),
    )
    on_list = (rivals[:, :listed] == owner[:, None]).any(axis=1)

    best = -np.sort(-np.where(counted[:, :listed] > 0, totals[:, :listed], -1e30), axis=1)
    narrow = np.flatnonzero((above == 0) & ~_is_clear(best[:, : listed // 4 + 1] - own))
    if len(narrow) and deep.shape[1]:
        theirs = leads(narrow, deep[narrow])
        above[narrow] = np.sum(
            _allowed(deep[narrow], owner[narrow], groups) & (theirs > margin[narrow]), axis=1
        )

    contending = 0 if length else people // CONTENDERS
    doubtful = np.flatnonzero(~on_list & (above <= contending))
    for count in (256, 2_048, people):
        if not len(doubtful) or (
            count > 256 and count * np.minimum(lengths[doubtful], GLANCE).sum() > CHECKS
        ):
            break
        others = np.broadcast_to(rng.permutation(people)[:count], (len(doubtful), min(count, people)))
        theirs = leads(doubtful, others)
        counted = _allowed(others, owner[doubtful], groups) * people / others.shape[1]
        above[doubtful] = np.maximum(above[doubtful], np.sum(counted * (theirs > margin[doubtful]), axis=1))
        level[doubtful] = np.sum(counted * (np.abs(theirs) <= margin[doubtful]), axis=1)
        doubtful = doubtful[above[doubtful] <= contending]

    above = np.minimum(np.ceil(above), people - 1)
    ranks = np.column_stack([above, np.minimum(np.ceil(level), people - 1 - above)]).astype(int)
    merits = np.column_stack([totals[:, :listed], own]) - totals[:, :listed].min(axis=1, keepdims=True) + 1
    # An owner who is not on the list enters the matching only by having beaten nearly everyone.
    merits[:, -1] = np.where(~on_list & (above + level <= contending), np.maximum(merits[:, -1], 0.1), 0)
    cells = np.arange(len(owner)).repeat(listed + 1), np.column_stack([rivals[:, :listed], owner]).ravel()
    merit = sparse.csr_array((merits.ravel(), cells), (len(owner), people))
    merit.eliminate_zeros()
    return np.split(ranks, np.searchsorted(target, np.arange(1, known.people))), merit


def _allowed(rivals: Ints, owner: Ints, groups: Ints | None) -> Bools:
    others = rivals != owner[:, None]
    return others if groups is None else others & (groups[rivals] == groups[owner, None])


def _candidates(
    sketches: Floats, centres: Floats, listed: int, owner: Ints, groups: Ints | None, rng: np.random.Generator
) -> tuple[Ints, Ints, Floats]:
    """For each run: the people just below the list; the list and the probes; and how many each of those stands for."""
    people = len(sketches)
    depth = min(DEEPER * listed, people)
    edges = np.unique(np.geomspace(listed, depth, NEAR_PROBES + 1).astype(int))
    far = FAR_PROBES * (depth < people)
    places = np.concatenate([np.arange(listed), (edges[:-1] + edges[1:]) // 2])
    # People are looked at in a shuffled order, since that settles ties between their sketches.
    order = rng.permutation(people)
    shuffled = sketches[order]
    squares = np.sum(shuffled**2, axis=1)
    chosen = np.empty((len(centres), len(places) + far), np.int64)
    deep = np.empty((len(centres), depth - listed), np.int32)
    for block in slices(len(centres), max(1, MAX_PAIRS // people)):
        distances = centres[block] @ (-2 * shuffled.T)
        distances += squares
        if groups is not None:
            distances[groups[owner[block], None] != groups[order]] = np.inf
        parted = np.argpartition(distances, depth - 1, axis=1)
        near = np.take_along_axis(
            parted, np.argsort(np.take_along_axis(distances, parted[:, :depth], 1), axis=1), 1
        )
        beyond = np.take_along_axis(parted, rng.integers(min(depth, people - 1), people, (len(near), far)), 1)
        chosen[block] = order[np.hstack([near[:, places], beyond])]
        deep[block] = order[near[:, listed:]]
    return (
        deep,
        chosen,
        np.concatenate([np.ones(listed), np.diff(edges), np.full(far, (people - depth) / max(far, 1))]),
    )


def _leads(
    scorer: Shortlister,
    values: Floats,
    starts: Ints,
    lengths: Ints,
    owner: Ints,
    own: Floats,
    candidates: Ints,
) -> Floats:
    """Long runs are first glimpsed at even steps. Unless that settles it, the best candidates are scored in full."""
    most = GLIMPSE if candidates.shape[1] < 2 * LISTED else GLANCE
    if lengths.mean() <= 1.3 * most or candidates.shape[1] <= FINALISTS:
        return _totals(scorer, values, starts, lengths, candidates) - own
    rough = _glimpse(scorer, values, starts, lengths, np.column_stack([owner, candidates]), most)
    leads = rough[:, 1:] - rough[:, :1]
    rivals = np.where(candidates == owner[:, None], -np.inf, leads)
    best = np.argsort(-rivals, axis=1)[:, :FINALISTS]
    runs = np.flatnonzero(~_is_clear(np.take_along_axis(rivals, best, 1)))
    if len(runs):
        cells = runs[:, None], best[runs]
        exact = _totals(scorer, values, starts[runs], lengths[runs], candidates[cells]) - own[runs]
        # A glimpse is too rough to put anyone ahead of a finalist.
        leads[runs] = np.minimum(leads[runs], exact.min(axis=1, keepdims=True))
        leads[cells] = exact
    return np.where(candidates == owner[:, None], 0, leads)


def _is_clear(leads: Floats) -> Bools:
    """Whether the owner is further ahead of the best rivals, given in order, than those are spread."""
    return -leads[:, 0] > leads[:, 0] - leads[:, -1]


def _glimpse(
    scorer: Shortlister, values: Floats, starts: Ints, lengths: Ints, candidates: Ints, most: int
) -> Floats:
    """`_totals`, estimated from at `most` so many of each run's samples."""
    seen = np.minimum(lengths, most)
    run, offsets = np.arange(len(seen)).repeat(seen), np.cumsum(seen) - seen
    rows = starts[run] + (np.arange(len(run)) - offsets[run]) * lengths[run] // seen[run]
    return _totals(scorer, values[rows], offsets, seen, candidates) * (lengths / seen)[:, None]


def _totals(scorer: Shortlister, values: Floats, starts: Ints, lengths: Ints, candidates: Ints) -> Floats:
    """Each run's summed scores for its own `candidates`: runs x candidates."""
    totals = np.empty(candidates.shape)
    width, people = candidates.shape[1], len(scorer.sketches)
    batch = np.cumsum(lengths) * width // MAX_PAIRS
    for runs in np.split(np.arange(len(starts)), np.flatnonzero(np.diff(batch)) + 1):
        sizes = lengths[runs]
        offsets = np.cumsum(sizes) - sizes
        part = values[ranges(starts[runs], sizes)]
        person = candidates[runs].ravel()
        order = np.argsort(person, kind="stable")
        size = sizes[order // width]
        edges = np.append(0, np.cumsum(size))
        rows = ranges(offsets[order // width], size)
        pairs = Pairs(rows.astype(np.int32), edges[np.searchsorted(person[order], np.arange(people + 1))])
        sums = np.empty(len(order))
        sums[order] = np.add.reduceat(scorer.pairs(part, pairs), edges[:-1], dtype=float)
        totals[runs] = sums.reshape(len(runs), width)
    return totals
