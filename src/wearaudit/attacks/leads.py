"""Whom a record may copy: short runs of each of its columns are looked up among the real ones, at any shift."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from wearaudit.attacks.kdtree import KDTree
from wearaudit.data.arrays import Floats, Ints, ranges
from wearaudit.parallel import run_locally

RUN, STRIDE = 5, 3  # any 7 days in a row hold one of the runs that are looked up
FEWEST_CHANGES = 3  # in a run: a flat one is like any other
NEAREST_LEADS = 2  # of each record and column, besides the person and shift that most runs point to
ROWS_AT_ONCE = 1 << 19
FEWEST_SHARED, MOST_PARTS = (
    1 << 16,
    16,
)  # runs that are worth a thread; thinner parts would each need the whole tree
LEAD = ("record", "person", "shift")
NOBODY = -1


@dataclass(frozen=True)
class Series:
    """One column's `values`, NaN where missing. `place_of` gives their places from 0 to 1 among the real ones."""

    values: Floats
    place_of: Callable[[Floats], Floats]
    person: Ints
    bounds: Ints

    def blocks(self) -> list[slice]:
        """The rows, in blocks of whole people."""
        edges = np.unique(self.bounds[self.person[::ROWS_AT_ONCE]])
        return [slice(start, stop) for start, stop in pairwise([*edges, len(self.person)])]


def find_leads(released: Sequence[Series], real: Sequence[Series]) -> tuple[Ints, Ints]:
    """Rows of (record, real person, shift in rows) that are worth a closer look, for the release and the real."""
    # Each column's index is as large as the study, so they take turns and share out their own work.
    tasks = [partial(_column_leads, *column) for column in zip(released, real, strict=True)]
    of_release, of_real = zip(*run_locally(tasks, "Looking for copies", in_turn=True), strict=True)
    return _distinct(of_release), _distinct(of_real)


def _distinct(leads: Sequence[pl.DataFrame]) -> Ints:
    return pl.concat(leads).unique().sort(LEAD).to_numpy(order="c")


def _column_leads(released: Series, real: Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    real_runs, real_rows = _runs(real, 1)
    none = pl.DataFrame(schema=dict.fromkeys(LEAD, pl.Int64))
    if not len(real_rows):
        return none, none
    tree = KDTree(real_runs.T, real.person[real_rows].astype(np.int32))

    def leads(series: Series) -> pl.DataFrame:
        runs, rows = _runs(series, STRIDE)
        record = series.person[rows]
        nearest, apart = _nearest(tree, runs, record if series is real else np.full(len(rows), NOBODY))

        def of_block(block: slice) -> pl.DataFrame:
            some = np.arange(*np.searchsorted(rows, [block.start, block.stop]))
            some = some[nearest[some] >= 0]
            real_row = real_rows[nearest[some]]
            person = real.person[real_row]
            shift = (real_row - real.bounds[person]) - (rows[some] - series.bounds[record[some]])
            closeness = apart[some] / np.linalg.norm(np.diff(runs[:, some], axis=0), axis=0)
            return _likeliest(pl.DataFrame([record[some], person, shift], none.schema), closeness)

        return pl.concat([none, *run_locally([partial(of_block, b) for b in series.blocks()])])

    return leads(released), leads(real)


def _runs(series: Series, stride: int) -> tuple[Floats, Ints]:
    """Runs of successive places, gaps closed (`RUN` x runs), and the row at which each starts."""
    tasks = [partial(_block_runs, series, block, stride) for block in series.blocks()]
    runs, rows = zip(*run_locally(tasks), strict=True)
    return np.hstack(runs), np.concatenate(rows)


def _block_runs(series: Series, block: slice, stride: int) -> tuple[Floats, Ints]:
    """A person's last run may be short, so that a series of a few days has one too."""
    rows = block.start + np.flatnonzero(~np.isnan(series.values[block]))
    values = series.place_of(series.values[rows]).astype(np.float32)
    bounds = np.append(np.flatnonzero(np.diff(series.person[rows], prepend=-1)), len(rows))
    counts = np.diff(bounds)
    run_counts = np.maximum(counts - RUN, 0) // stride + 1
    starts = bounds[:-1].repeat(run_counts) + stride * ranges(np.zeros_like(counts), run_counts)
    runs = values[np.minimum(starts + np.arange(RUN)[:, None], bounds[1:].repeat(run_counts) - 1)]
    lively = np.count_nonzero(np.diff(runs, axis=0), axis=0) >= FEWEST_CHANGES - 1
    return runs.compress(lively, axis=1), rows[starts[lively]].astype(np.int32)


def _nearest(tree: KDTree, runs: Floats, owners: Ints) -> tuple[Ints, Floats]:
    """For each run, the nearest of another owner's in the tree, or -1, and how far it is."""
    nearest, apart = np.empty(len(owners), np.int32), np.empty(len(owners), np.float32)

    def look_up(some: Ints) -> None:
        nearest[some], apart[some] = tree.nearest_of_others(runs[:, some].T, owners[some])

    # Runs that begin alike need the same part of the tree, which then stays in the cache.
    parts = min(len(owners) // FEWEST_SHARED + 1, MOST_PARTS)
    alike = [np.sort(some) for some in np.array_split(np.argsort(runs[0]), parts) if len(some)]
    run_locally([partial(look_up, some) for some in alike])
    return nearest, apart


def _likeliest(leads: pl.DataFrame, closeness: Floats) -> pl.DataFrame:
    """Of each record's leads, the nearest few and the one that is repeated most."""
    rank = pl.col("closeness").rank("ordinal").over("record")
    nearest = leads.with_columns(closeness=closeness).filter(rank <= NEAREST_LEADS)
    counted = leads.group_by(LEAD, maintain_order=True).len()
    commonest = counted.group_by("record").agg(pl.col("person", "shift").get(pl.col("len").arg_max()))
    return pl.concat([nearest.select(LEAD), commonest])
