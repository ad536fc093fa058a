"""Daily columns that need no draw for each day, since a person's traits or the date settle them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Floats
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.covariates import Period
from wearaudit.protections.synthesis.phases import MOST_PHASES, PhaseModel, find_phases
from wearaudit.protections.synthesis.tables import StudyTable
from wearaudit.protections.synthesis.timeline import Timeline
from wearaudit.rules import Rows, Rule
from wearaudit.rules.dates import FromDate

PHASE_FLAGS = 6  # a settled column with more values than this acts as a number, or through time itself


@dataclass(frozen=True)
class Settled:
    """By column of the `source`: those that never change in a person, follow the date, or go through phases."""

    source: StudyTable
    constants: dict[int, Floats]
    from_dates: dict[int, FromDate]
    phases: dict[int, PhaseModel]

    @classmethod
    def of(cls, source: StudyTable, series: Timeline, rules: Sequence[Rule], fewest: int) -> "Settled":
        from_dates = {rule.columns[0]: rule for rule in rules if isinstance(rule, FromDate)}
        constants, phases = {}, {}
        for j, values in enumerate(source.rows.values.T):
            if source.limits[j] is None or j in from_dates or len(source.rows.distinct[j]) == 1:
                continue
            lowest, highest = (extreme.reduceat(values, series.starts) for extreme in (np.fmin, np.fmax))
            if not (highest > lowest).any():
                constants[j] = lowest
            elif len(source.rows.distinct[j]) <= 2 * MOST_PHASES and (
                found := find_phases(values, series, fewest)
            ):
                phases[j] = found
        return cls(source, constants, from_dates, phases)

    def traits(self, people: int) -> Floats:
        """What they add to the table of people."""
        onsets = [phases.traits for phases in self.phases.values()]
        return np.column_stack([np.empty((people, 0)), *self.constants.values(), *onsets])

    @property
    def columns(self) -> tuple[Column, ...]:
        constants = [self.source.rows.columns[j] for j in self.constants]
        return (*constants, *(column for phases in self.phases.values() for column in phases.columns))

    def values(self, traits: Floats, series: Timeline) -> dict[int, Floats]:
        """The columns for people with these `traits`."""
        values = {j: traits[series.record, place] for place, j in enumerate(self.constants)}
        place = len(values)
        for j, phases in self.phases.items():
            values[j] = phases.values(traits[:, place : place + len(phases.columns)], series)
            place += len(phases.columns)
        rows = Rows(series.record, series.day, np.empty((len(series.day), 0)), ())
        for j, rule in self.from_dates.items():
            if limit := self.source.limits[j]:
                values[j] = limit.domain.nearest(rule.expected(rows))
        return values

    def periods(self, values: dict[int, Floats]) -> list[Period]:
        """Those that change over time, as covariates of the other columns."""
        periods = []
        for j in (*self.phases, *(j for j, rule in self.from_dates.items() if rule.key != "the weekday")):
            column, levels = self.source.rows.columns[j], self.source.rows.distinct[j]
            if len(levels) <= PHASE_FLAGS or (column.levels and len(levels) <= MOST_PHASES):
                flags = (values[j] == levels[:, None]).astype(float)
                periods.append(Period(column.name, flags, phased=True))
            elif not column.levels:
                centred = np.nan_to_num(values[j] - np.nanmean(self.source.rows.values[:, j]))
                periods.append(Period(column.name, centred[None], phased=False))
        return periods
