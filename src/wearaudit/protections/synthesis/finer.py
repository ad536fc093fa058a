"""Hours and minutes for the synthetic days, table by table from the coarsest."""

from dataclasses import replace

import numpy as np

from wearaudit.data.panel import Column, FinerTable, Panel
from wearaudit.data.study import DAY
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.finer_table import FinerTableModel
from wearaudit.protections.synthesis.rhythms import (
    TRAIT_WAVES,
)
from wearaudit.protections.synthesis.words import Phrase, lines


class FinerModel:
    """The daily model draws how many rows each day has and how early each person is, as columns without a name."""

    def __init__(self, panel: Panel, dial: Dial) -> None:
        self.panel = panel
        tables = [_days(panel), *sorted(panel.finer, key=lambda table: -table.step)]
        self.models = [FinerTableModel(panel, tables[: n + 1], dial) for n in range(1, len(tables))]

    def extended_panel(self) -> Panel:
        counts = np.hstack([model.slots.counts for model in self.models])
        traits = np.hstack([model.traits for model in self.models])
        return replace(
            self.panel,
            values=np.hstack([self.panel.values, counts]),
            columns=(*self.panel.columns, *[Column("")] * counts.shape[1]),
            traits=np.hstack([self.panel.traits, traits]),
            attributes=(*self.panel.attributes, *[Column("", decimals=3, signed=True)] * traits.shape[1]),
        )

    def draw(self, extended: Panel, rng: np.random.Generator) -> Panel:
        """The release, from a draw of the extended panel."""
        widths = np.cumsum([len(self.panel.columns), *(model.slots.counts.shape[1] for model in self.models)])
        values, *counts = np.split(extended.values, widths[:-1], axis=1)
        traits, *earliness = np.split(
            extended.traits, len(self.panel.attributes) + TRAIT_WAVES * np.arange(len(self.models)), axis=1
        )
        release = replace(
            extended,
            values=values.copy(),
            columns=self.panel.columns,
            traits=traits,
            attributes=self.panel.attributes,
        )
        tables, rules = [_days(release)], list[Phrase]()
        for model, rows_by_day, early in zip(self.models, counts, earliness, strict=True):
            table, kept = model.draw(release, tables, rows_by_day, early, rng)
            tables.append(table)
            rules += kept
        for model, table in zip(self.models[::-1], tables[:0:-1], strict=True):
            model.settle_parents(table, tables)
        finer = tuple(table for table in tables[1:] if len(table.row))
        return replace(release, finer=finer, rules=tuple(dict.fromkeys(release.rules + lines(rules))))


def _days(panel: Panel) -> FinerTable:
    rows = np.arange(len(panel.day))
    return FinerTable(DAY, rows, np.zeros_like(rows), panel.values, panel.columns)
