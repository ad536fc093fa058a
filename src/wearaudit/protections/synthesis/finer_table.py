"""The model of one table of hours or minutes, which shares out the totals of the next coarser one."""

from dataclasses import replace

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.panel import FinerTable, Panel
from wearaudit.data.study import HOUR
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.periods import Parent, find_parent, period_keys, periods_in
from wearaudit.protections.synthesis.repair import made_to_keep
from wearaudit.protections.synthesis.rhythms import (
    TRAIT_WAVES,
    WAVES,
    DailyRhythm,
    FinerTimes,
    mixing,
    normal_scores,
)
from wearaudit.protections.synthesis.slots import Slots
from wearaudit.protections.synthesis.tables import REACH, StudyTable
from wearaudit.protections.synthesis.totals import scaled, summarised
from wearaudit.protections.synthesis.words import Phrase, rule_phrases
from wearaudit.rules import Rows, find_rules, restore
from wearaudit.rules.dates import FromDate, weekday
from wearaudit.rules.grids import Domain

MOST_ROWS = 150_000  # that a table's model is fitted on: some 6,000 for each hour of the day
DAYS_IN_A_ROW = 2  # are sampled together, since odd and even days are compared


class FinerTableModel:
    """The last of the `tables`, which run from the coarsest."""

    def __init__(self, panel: Panel, tables: list[FinerTable], dial: Dial) -> None:
        whole = tables[-1]
        self.step, self.columns = whole.step, whole.columns
        self.slots = Slots(whole, panel.record[whole.row], len(panel.day), dial.fewest)
        table = _sample(whole, panel)
        times = _times(panel, table)
        self.source = StudyTable.of(Rows(times.person, times.day, table.values, table.columns), dial.fewest)
        self.rules = [rule for rule in find_rules(self.source.rows) if not isinstance(rule, FromDate)]
        self.parents: dict[int, Parent] = {}
        self.rhythms: dict[int, DailyRhythm] = {}
        noise = np.full(table.values.shape[::-1], np.nan)
        for j, limits in enumerate(self.source.limits):
            if limits is None:
                continue
            rows, period = self.source.rows.present[:, j], table.row
            if parent := find_parent(table, j, tables[:-1]):
                self.parents[j] = parent
                period = np.unique(period_keys(table, tables[parent.table].step), return_inverse=True)[1]
            self.rhythms[j] = DailyRhythm(
                self.source.capped(j, REACH)[rows], times.rows(rows), period[rows], limits, dial
            )
            noise[j, rows] = self.rhythms[j].noise
        self.traits = np.full((panel.records, TRAIT_WAVES), np.nan)
        if self.rhythms:
            personal = np.array([rhythm.personal.ravel() for rhythm in self.rhythms.values()])
            self.wave_mixing, self.noise_mixing = mixing(personal), mixing(noise[list(self.rhythms)])
            self.traits = next(iter(self.rhythms.values())).personal[:, :TRAIT_WAVES]

    def draw(
        self,
        release: Panel,
        coarser: list[FinerTable],
        counts: Floats,
        early: Floats,
        rng: np.random.Generator,
    ) -> tuple[FinerTable, list[Phrase]]:
        """The table, and the rules that it keeps."""
        row, second, present = self.slots.draw(counts, rng)
        table = FinerTable(self.step, row, second, np.full(present.shape, np.nan, order="F"), self.columns)
        if not len(row) or not self.rhythms:
            return replace(table, row=row[:0], second=second[:0], values=table.values[:0]), []
        scores = self._fill(table, _times(release, table), present, coarser, early, rng)
        domains = [limits.domain if limits else Domain(0, 0, fixed=True) for limits in self.source.limits]
        rows = Rows(release.record[row], release.day[row], table.values, self.columns)
        self._match_totals(table, scores, coarser, domains)
        if self.rules:
            restore(rows, self.rules, domains)
            self._match_totals(table, scores, coarser, domains)
        # A total that the release shows must stay, so the other columns give way.
        for j, parent in self.parents.items():
            if parent.summary and not coarser[parent.table].columns[parent.column].from_finer:
                domains[j] = replace(domains[j], fixed=True)
        names = [column.name for column in self.columns]
        kept = rule_phrases(made_to_keep(rows, self.rules, domains), names)
        summed = [names[j] for j, parent in self.parents.items() if parent.summary == "sum"]
        return table, kept + [("totals are the sums of their finer rows:", name) for name in summed]

    def settle_parents(self, table: FinerTable, tables: list[FinerTable]) -> None:
        """Where the limits kept the parts from their total, the total follows them, within its own range."""
        for j, parent in self.parents.items():
            coarser = tables[parent.table]
            totals, column = coarser.values[:, parent.column], coarser.columns[parent.column]
            if parent.summary and not np.isnan(totals).all():
                period = periods_in(table, coarser)
                found = summarised(
                    table.values[period >= 0, j], period[period >= 0], len(totals), parent.summary
                )
                found = found.round(column.decimals).clip(np.nanmin(totals), np.nanmax(totals))
                np.copyto(totals, found, where=~np.isnan(found + totals))

    def _fill(
        self,
        table: FinerTable,
        times: FinerTimes,
        present: Bools,
        coarser: list[FinerTable],
        early: Floats,
        rng: np.random.Generator,
    ) -> Floats:
        """Write the values, and return their normal scores."""
        waves = rng.standard_normal((len(self.rhythms), times.people, len(WAVES)))
        for wave, trait in enumerate(early.T):
            if (known := ~np.isnan(trait)).any():
                waves[0, known, wave] = normal_scores(trait[known], np.zeros(known.sum(), int))
        waves = np.tensordot(self.wave_mixing, waves, 1)
        shocks = self.noise_mixing @ rng.standard_normal((len(self.rhythms), len(table.row)))
        scores = np.zeros_like(table.values)
        for (j, rhythm), column_waves, column_shocks in zip(self.rhythms.items(), waves, shocks, strict=True):
            levels = self._levels(table, j, present[:, j], coarser, rng)
            rows = present[:, j] & ~np.isnan(levels)
            if rows.any():
                table.values[rows, j], scores[rows, j] = rhythm.draw(
                    times.rows(rows), levels[rows], column_waves, column_shocks[rows], rng
                )
        return scores

    def _levels(
        self,
        table: FinerTable,
        column: int,
        present: Bools,
        coarser: list[FinerTable],
        rng: np.random.Generator,
    ) -> Floats:
        """For each row, the normal score of its period among periods; NaN if the period has no value."""
        if column not in self.parents:
            return rng.standard_normal(table.row[-1] + 1)[table.row]
        parent = self.parents[column]
        parent_table = coarser[parent.table]
        period, levels = periods_in(table, parent_table), parent_table.values[:, parent.column]
        if parent.summary == "sum":
            levels = levels / np.bincount(period[present & (period >= 0)], minlength=len(levels)).clip(1)
        scores = np.full(len(levels) + 1, np.nan)
        if (known := np.flatnonzero(~np.isnan(levels))).size:
            scores[known] = normal_scores(levels[known], parent_table.second[known] // HOUR)
        return scores[period]

    def _match_totals(
        self, table: FinerTable, scores: Floats, coarser: list[FinerTable], domains: list[Domain]
    ) -> None:
        for j, parent in self.parents.items():
            rows = np.flatnonzero(~np.isnan(table.values[:, j]))
            if parent.summary is None or not len(rows):
                continue
            period = periods_in(table, coarser[parent.table])[rows]
            totals = np.nan_to_num(coarser[parent.table].values[:, parent.column])
            if parent.summary == "mean":
                totals = totals * np.bincount(period, minlength=len(totals))
            table.values[rows, j] = scaled(table.values[rows, j], scores[rows, j], period, totals, domains[j])


def _times(panel: Panel, table: FinerTable) -> FinerTimes:
    day = panel.day[table.row]
    return FinerTimes(
        panel.record[table.row], day, table.second // HOUR, (weekday(day) >= 5) & panel.dated, panel.records
    )


def _sample(table: FinerTable, panel: Panel) -> FinerTable:
    """Whole days, evenly spaced, in order; at least a week of a typical person's."""
    days = np.unique(table.row)
    every = min(len(table.row) // MOST_ROWS, len(days) // (7 * panel.records)) + 1
    rows = np.flatnonzero(np.isin(table.row, days[np.arange(len(days)) // DAYS_IN_A_ROW % every == 0]))
    rows = rows[np.argsort(period_keys(table, 1)[rows], kind="stable")]
    return replace(table, row=table.row[rows], second=table.second[rows], values=table.values[rows])
