"""At which times of a day a finer table has rows and values, given how many each day has."""

import numpy as np
from scipy.special import ndtri

from wearaudit.data.arrays import Bools, Floats, Ints
from wearaudit.data.panel import FinerTable
from wearaudit.data.study import DAY, HOUR
from wearaudit.protections.rare import holders
from wearaudit.protections.synthesis.latent import remembering
from wearaudit.rules.base import alike

HOURS = DAY // HOUR
GAP_SECONDS = (
    4 * HOUR
)  # over which having a value or not is alike, so that a day's gaps come in a stretch or two
SPARSE = 0.05  # a table that fills less of its days holds readings at odd times, and no series


class Slots:
    """The table's rows are one kind of presence, and each set of columns that are missing together is another."""

    def __init__(self, table: FinerTable, person: Ints, days: int, fewest: int) -> None:
        self.step = table.step
        masks = np.column_stack([np.ones(len(table.row), bool), ~np.isnan(table.values)])
        leaders, kinds = alike(masks)
        self.kind_of_column = kinds[1:]
        counts = np.column_stack([np.bincount(table.row[masks[:, j]], minlength=days) for j in leaders])
        self.counts = np.where(counts > 0, counts, np.nan)
        hour = table.second // HOUR
        self.offset = int(np.median(table.second % table.step))
        self.slot_hours = np.arange(self.offset, DAY, table.step) // HOUR
        possible = np.bincount(self.slot_hours, minlength=HOURS) * np.count_nonzero(counts[:, 0])
        self.shares = np.zeros((len(leaders), HOURS))
        for kind, j in enumerate(leaders):
            hours = hour[masks[:, j]]
            common = holders(hours.astype(float), person[masks[:, j]], HOURS) >= fewest
            self.shares[kind] = np.where(common, np.bincount(hours, minlength=HOURS), 0) / np.maximum(
                possible, 1
            )

    def draw(self, counts: Floats, rng: np.random.Generator) -> tuple[Ints, Ints, Bools]:
        """The day (a row of `counts`) and second of each new row, and which columns it has."""
        days = np.flatnonzero(counts[:, 0] > 0)
        wanted = np.nan_to_num(counts[days]).astype(int)
        shares = self.shares[:, self.slot_hours]
        if not len(days) or not shares[0].any():
            return np.empty(0, int), np.empty(0, int), np.empty((0, len(self.kind_of_column)), bool)
        if shares[0].mean() < SPARSE:
            slots = rng.choice(shares.shape[1], wanted[:, 0].sum(), p=shares[0] / shares[0].sum())
            cells = np.unique(np.repeat(np.arange(len(days)), wanted[:, 0]) * shares.shape[1] + slots)
            day, slot = np.divmod(cells, shares.shape[1])
        else:
            day, slot = np.nonzero(np.broadcast_to(shares[0] > 0, (len(days), shares.shape[1])))
        luck = remembering(rng.standard_normal(len(day)), np.exp(-self.step / GAP_SECONDS))
        scores = ndtri(shares.clip(1e-3, 1 - 1e-3))
        kept = _highest(scores[0, slot] + luck, day, wanted[:, 0])
        day, slot, luck = day[kept], slot[kept], luck[kept]
        present = [np.ones(len(day), bool)]
        for kind in range(1, len(shares)):
            present.append(
                _highest(scores[kind, slot] + luck, day, wanted[:, kind]) & (shares[kind, slot] > 0)
            )
        return days[day], self.offset + slot * self.step, np.array(present)[self.kind_of_column].T


def _highest(scores: Floats, day: Ints, wanted: Ints) -> Bools:
    """The wanted number of each day's rows, by score. The days are sorted."""
    kept = np.ones(len(day), bool)
    rows = np.flatnonzero((wanted < np.bincount(day, minlength=len(wanted)))[day])
    rows = rows[np.lexsort((-scores[rows], day[rows]))]
    kept[rows] = np.arange(len(rows)) - np.searchsorted(day[rows], day[rows]) < wanted[day[rows]]
    return kept
