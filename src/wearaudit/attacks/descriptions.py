"""The attacker holds a description of the target, and picks at random among the records that fit it best."""

import numpy as np
from scipy import sparse

from wearaudit.data.arrays import Floats, Ints, slices

UNKNOWN = 1e9  # stands for a missing fact: the same as another missing one, and far from any other
BLOCK_CELLS = 1 << 21


def distances(known: Floats, released: Floats, cap: float = np.inf) -> Floats:
    """Known x released: the sum over facts of how far apart they are, each up to `cap`."""
    apart = np.zeros((len(known), len(released)))
    for ours, theirs in zip(_filled(known).T, _filled(released).T, strict=True):
        apart += np.minimum(np.abs(ours[:, None] - theirs), cap)
    return apart


class LookAlikes:
    """Records with the same facts make a `group`. Target t is described by `known[t]`, and owns `record[t]`."""

    def __init__(self, released: Floats, known: Floats, record: Ints, cap: float = np.inf) -> None:
        descriptions, number = np.unique(_filled(np.vstack([released, known])), axis=0, return_inverse=True)
        self.record, self.group, asked = record, number[: len(released)], number[len(released) :]
        self.sizes = np.bincount(self.group, minlength=len(descriptions))
        held = np.flatnonzero(self.sizes)
        rows, columns = [held], [held]  # a description that a record has is nearest to itself
        unheld = np.flatnonzero(self.sizes == 0)
        for block in slices(len(unheld), max(BLOCK_CELLS // len(held), 1)):
            apart = distances(descriptions[unheld[block]], descriptions[held], cap)
            row, column = np.nonzero(np.isclose(apart, apart.min(axis=1, keepdims=True), rtol=1e-12))
            rows.append(unheld[block][row])
            columns.append(held[column])
        row, column = np.concatenate(rows), np.concatenate(columns)
        shares = self.sizes[column] / np.bincount(row, self.sizes[column])[row]
        self._picks = sparse.csr_array((shares, (row, column)), (len(descriptions),) * 2)[asked]

    def in_group(self) -> Floats:
        """Each target's chance that the record which is picked looks just like theirs."""
        return np.asarray(self._picks[np.arange(len(self.record)), self.group[self.record]])

    def hits(self) -> Floats:
        return self.in_group() / self.sizes[self.group[self.record]]

    def sharing(self, classes: Ints) -> Floats:
        """Each target's chance that it has the class of theirs. `classes` are the records', -1 where unknown."""
        members = np.zeros((len(self.sizes), classes.max() + 2))
        np.add.at(members, (self.group, classes), 1 / self.sizes[self.group])
        wanted = classes[self.record]
        return np.where(wanted >= 0, (self._picks @ members)[np.arange(len(wanted)), wanted], np.nan)


def _filled(facts: Floats) -> Floats:
    return np.nan_to_num(facts.astype(float), nan=UNKNOWN)
