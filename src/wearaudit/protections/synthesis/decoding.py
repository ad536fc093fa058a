"""From Gaussians to a table that keeps the rules, and from that table to the variables that are calibrated."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.protections.synthesis.columns import ColumnModel
from wearaudit.protections.synthesis.timeline import ratio
from wearaudit.rules import Rows, Rule, restore
from wearaudit.rules.grids import Domain

NOTICEABLE, LARGEST_SHIFT = 0.01, 0.5  # in normal scores


class Decoder:
    """Fills the columns that have `models` into a `blank` table, in the rows where each is `present`.

    Repairs tend to push a column one way, so each call allows for what they did to its mean in the last.
    """

    def __init__(
        self,
        blank: Rows,
        models: dict[int, ColumnModel],
        present: Bools,
        facts: Bools,
        shifts: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.blank, self.models = blank, models
        self.strata = [
            model.strata(present[j], facts, blank.record, shift, rng)
            for (j, model), shift in zip(models.items(), shifts, strict=True)
        ]
        counts = [model.encoding.count for model in models.values()]
        self.bounds = np.cumsum([0, *counts])
        self.present = np.repeat(present[list(models)], counts, axis=0)
        self.slopes = np.concatenate(
            [model.slopes(strata) for model, strata in zip(models.values(), self.strata, strict=True)]
        )
        self.totals = np.concatenate(
            [model.totals(strata) for model, strata in zip(models.values(), self.strata, strict=True)]
        )
        self.corrections = np.zeros(self.bounds[-1] + 1)

    def decode(
        self, latent: Floats, rules: Sequence[Rule], domains: Sequence[Domain]
    ) -> tuple[Floats, Floats]:
        table = self.blank.values.copy(order="F")
        parts = [slice(*self.bounds[place : place + 2]) for place in range(len(self.models))]
        for (j, model), part, strata in zip(self.models.items(), parts, self.strata, strict=True):
            correction = self.corrections[part.start]
            model.fill(table[:, j], latent[part], strata, correction if abs(correction) > NOTICEABLE else 0)
        restore(replace(self.blank, values=table), rules, domains)
        variables = np.zeros(self.present.shape, np.float32)
        for (j, model), part in zip(self.models.items(), parts, strict=True):
            np.copyto(variables[part], model.encoding.variables(table[:, j]), where=self.present[part])
        lacking = ratio(
            self.totals - variables.sum(axis=1), self.present.sum(axis=1) * np.maximum(self.slopes, 0.5)
        )
        self.corrections[:-1] = np.clip(self.corrections[:-1] + 0.6 * lacking, -LARGEST_SHIFT, LARGEST_SHIFT)
        return table, variables
