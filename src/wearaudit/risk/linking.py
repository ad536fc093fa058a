"""One attack on one split, from fitting to each target's ranks."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from wearaudit.attacks.base import Attack, Scorer, Shortlister, Voter
from wearaudit.data.arrays import Bools, Floats, Ints, slices
from wearaudit.data.samples import Samples, Split
from wearaudit.data.study import DAY
from wearaudit.parallel import Progress, Workers, run_all
from wearaudit.risk.estimates import upper_limit
from wearaudit.risk.ranks import credit, mean_by_target, rank_runs
from wearaudit.risk.shortlist import rank_shortlisted

MAX_TARGETS, FEWEST_TARGETS = 4_000, 200
FEW_PEOPLE = 500
FULL_CELLS = 30_000_000  # known samples x people, up to which every pair is scored
MAX_EFFORT = 4e10  # numbers compared for all votes; with many columns, no index spares many of them
BLOCK_TARGETS, FEWEST_BLOCKS = 1_000, 2
MOST_VOTED = 256  # people whose votes from a target are kept for matching, in a large cohort
VOTING = 256  # samples that vote at once, at the least
BLOCK_CELLS = 1 << 20  # samples x people scored at once


@dataclass(frozen=True)
class Amount:
    """How much the attacker knows: runs of `length` samples, or of whole days if `by_day`. 0 is all.

    If `narrowed`, they also know which group of candidates the target is in.
    """

    label: str
    length: int
    by_day: bool = False
    narrowed: bool = False


ALL = Amount("all", 0)


def days(count: int) -> Amount:
    return Amount("1 day" if count == 1 else f"{count} days", count, by_day=True)


Ranks = dict[Amount, list[Ints]]  # for each amount known, each target's ranks as `rank_runs` gives them


@dataclass(frozen=True)
class Linked:
    """Each target's ranks, and how they score in all against each person.

    In a large cohort, `totals` is sparse and holds positive merits of shortlisted people, and only the `sampled`
    targets are ranked with less than all known.
    """

    people: int
    targets: Ints
    ranks: Ranks
    totals: Any  # targets x people
    sampled: Bools
    testable: int  # the people with known samples, of whom the `sampled` are a random choice

    def hits(self, amount: Amount) -> Floats:
        """Each target's share of hits; NaN where less than `amount` of them is known."""
        return mean_by_target(self.ranks[amount], credit)

    def eligible(self, hits: Floats) -> int:
        """At most how many people could have been targets, as those with these `hits` were."""
        found, sampled = int(np.sum(~np.isnan(hits), where=self.sampled)), int(self.sampled.sum())
        if sampled == self.testable:
            return found
        return math.ceil(upper_limit(found / sampled, sampled) * self.testable)

    def common(self, amount: Amount) -> bool:
        """Whether most targets have this much. A rate on the others would describe different people."""
        return bool(np.mean([len(ranks) > 0 for ranks in self.ranks[amount]], where=self.sampled) >= 0.75)


def sample_people(people: Ints, most: int, seed: int) -> Ints:
    """Some of `people`, in order: all of them, or a seeded choice of `most`."""
    return np.sort(np.random.default_rng(seed).permutation(people)[:most])


def is_large(split: Split) -> bool:
    return split.release.people > FEW_PEOPLE and len(split.known) * split.release.people > FULL_CELLS


def link(
    attack: Attack,
    split: Split,
    amounts: Iterable[Amount],
    seed: int,
    groups: Ints | None = None,
    jobs: Workers = 1,
) -> Linked:
    """Fit on the release, and rank the runs of known samples."""
    return rank_targets(attack(split.release, seed=seed), split, amounts, seed, groups, jobs)


def rank_targets(
    scorer: Scorer,
    split: Split,
    amounts: Iterable[Amount],
    seed: int,
    groups: Ints | None,
    jobs: Workers,
    label: str = "",
    progress: Progress | None = None,
) -> Linked:
    """Blocks of targets are shared among `jobs`, and counted to `progress` under this `label`."""
    amounts = list(dict.fromkeys(amounts))
    people, everyone = split.release.people, np.flatnonzero(split.known.counts)
    large = is_large(split)
    shortlisted = large and isinstance(scorer, Shortlister)
    most = MAX_TARGETS
    rank: Callable[..., tuple[Ranks, Any]] = _rank_all
    if shortlisted:
        rank = _rank_shortlisted
    elif large and isinstance(scorer, Voter):
        rank = _rank_votes
        effort = scorer.effort * len(split.known)
        most = int(np.clip(MAX_EFFORT * len(everyone) / effort, min(FEWEST_TARGETS, most), most))
    elif large:
        most = int(np.clip(10 * FULL_CELLS * len(everyone) // (len(split.known) * people), FEW_PEOPLE, most))
    sampled = sample_people(everyone, most, seed)
    # Matching one to one gains from every target, and a shortlist makes that affordable.
    targets = everyone if shortlisted and ALL in amounts else sampled
    blocks = np.array_split(
        targets, min(max(-(-len(targets) // BLOCK_TARGETS), FEWEST_BLOCKS), len(targets)) if large else 1
    )
    tasks = [
        partial(
            rank, scorer, split.known, _Block(people, block, np.isin(block, sampled), amounts, groups, seed)
        )
        for block in blocks
    ]
    done = run_all(label, tasks, jobs, progress) if len(tasks) > 1 else [tasks[0]()]
    ranks = {amount: [own for part, _ in done for own in part[amount]] for amount in amounts}
    parts = [totals for _, totals in done]
    totals = sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    return Linked(people, targets, ranks, totals, np.isin(targets, sampled), len(everyone))


@dataclass(frozen=True)
class _Block:
    people: int
    owners: Ints
    sampled: Bools
    amounts: list[Amount]
    groups: Ints | None
    seed: int


def _rank_all(scorer: Scorer, known: Samples, block: _Block) -> tuple[Ranks, Any]:
    known = known.of_people(block.owners)
    ranks: Ranks = {amount: [] for amount in block.amounts}
    totals = np.empty((known.people, block.people))
    for target, scores in enumerate(score_people(scorer, known, block.people)):
        totals[target] = scores.sum(axis=0, dtype=float)
        _rank_target(ranks, known, target, scores, np.arange(block.people), block)
    return ranks, totals


def _rank_votes(scorer: Voter, known: Samples, block: _Block) -> tuple[Ranks, Any]:
    """As `_rank_all`, among the few people who got any of the target's votes."""
    known = known.of_people(block.owners)
    ranks: Ranks = {amount: [] for amount in block.amounts}
    rng, tallies = np.random.default_rng(block.seed), []
    for target, (edges, voted, shares) in enumerate(_votes_by_target(scorer, known, block.people)):
        candidates, column = np.unique(np.append(voted, block.owners[target]), return_inverse=True)
        scores = np.zeros((len(edges) - 1, len(candidates)), np.float32)
        scores[np.arange(len(scores)).repeat(np.diff(edges)), column[:-1]] = shares
        _rank_target(ranks, known, target, scores, candidates, block)
        total = scores.sum(axis=0, dtype=float)
        kept = np.flatnonzero(total)
        if len(kept) > MOST_VOTED:
            kept = rng.permutation(kept)  # so that position settles no tie
            kept = np.sort(kept[np.argpartition(-total[kept], MOST_VOTED)[:MOST_VOTED]])
        tallies.append((total[kept], candidates[kept]))
    totals, people = map(np.concatenate, zip(*tallies, strict=True))
    starts = np.cumsum([0, *(len(own) for own, _ in tallies)])
    return ranks, sparse.csr_array((totals, people, starts), (known.people, block.people))


def _votes_by_target(scorer: Voter, known: Samples, people: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Where each sample's votes start, for whom they are, and their shares. One day may vote for everyone."""
    # Enough samples at once for the search to be quick, and few enough for their votes to fit in memory.
    at_once = max(BLOCK_CELLS // 4 // people, VOTING * known.people // len(known), 1)
    for targets in slices(known.people, at_once):
        bounds = known.bounds[targets.start : targets.stop + 1]
        votes = scorer.votes(known.values[bounds[0] : bounds[-1]])
        for first, stop in pairwise(bounds - bounds[0]):
            edges = votes.indptr[first : stop + 1]
            yield edges, votes.indices[edges[0] : edges[-1]], votes.data[edges[0] : edges[-1]]


def _rank_target(
    ranks: Ranks, known: Samples, target: int, scores: Floats, candidates: Ints, block: _Block
) -> None:
    """Add one target's ranks, from their `scores` for `candidates`. Anyone else scores 0."""
    owner = block.owners[target]
    day = known.time[known.bounds[target] : known.bounds[target + 1]] // DAY
    starts = np.flatnonzero(np.diff(day, prepend=day[0] - 1))
    daily = scores if len(starts) == len(scores) else np.add.reduceat(scores, starts)
    for amount, found in ranks.items():
        rows, rivals, people = daily if amount.by_day else scores, candidates, block.people
        if amount.narrowed and block.groups is not None:
            alike = block.groups[candidates] == block.groups[owner]
            rows, rivals, people = (
                rows.compress(alike, axis=1),
                candidates[alike],
                np.sum(block.groups == block.groups[owner]),
            )
        found.append(
            rank_runs(rows, np.searchsorted(rivals, owner), amount.length or len(rows), people - len(rivals))
        )


def _rank_shortlisted(scorer: Shortlister, known: Samples, block: _Block) -> tuple[Ranks, Any]:
    ranks: Ranks = {}
    totals = sparse.csr_array((len(block.owners), block.people))
    for amount in block.amounts:
        chosen = np.flatnonzero(block.sampled | (amount == ALL))
        ranks[amount] = [np.empty((0, 2), int)] * len(block.owners)
        if len(chosen):
            owners, groups = block.owners[chosen], block.groups if amount.narrowed else None
            seed = block.seed, int(block.owners[0]), amount.length
            found, merits = rank_shortlisted(
                scorer, known.of_people(owners), owners, amount.length, groups, seed
            )
            for target, own in zip(chosen, found, strict=True):
                ranks[amount][target] = own
            totals = merits if amount == ALL else totals
    return ranks, totals


def score_people(scorer: Scorer, samples: Samples, candidates: int) -> Iterator[Floats]:
    """Each person's scores in turn (their samples x candidates), worked out in blocks of people."""
    bounds, first = samples.bounds, 0
    rows = BLOCK_CELLS // max(candidates, samples.values.shape[1])
    while first < samples.people:
        last = max(first + 1, int(np.searchsorted(bounds, bounds[first] + rows, "right")) - 1)
        scores = np.ascontiguousarray(scorer(samples.values[bounds[first] : bounds[last]]), np.float32)
        if not np.isfinite(scores).all():
            raise ArithmeticError("an attack gave a score that is not a number")
        yield from np.split(scores, bounds[first + 1 : last] - bounds[first])
        first = last
