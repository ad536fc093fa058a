"""Making releases of a study's tables."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.protection import Fate
from wearaudit.data.release import FEWEST_HOLDERS, Release
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study
from wearaudit.protections.applying import protected_tables, records_made, treated
from wearaudit.protections.base import TableStep
from wearaudit.protections.rare import without_rare_text
from wearaudit.protections.values import DropColumns
from wearaudit.samples.panels import panel_study, study_panel
from wearaudit.scenarios.pairing import Attacker
from wearaudit.workflows.protect.candidates import table_candidates
from wearaudit.workflows.protect.making import Made, Steps, pseudonyms


class TableMaker:
    """Of the `days` of a study whose attributes are separated. `exposure` is each person's measured risk."""

    def __init__(
        self,
        study: Study,
        days: Track,
        keep: list[str],
        drop: list[str],
        held: list[tuple[str, ...]],
        exposure: Floats,
    ) -> None:
        self.ids, self.simulated, self.keep, self.dropped, self.held = (
            days.ids,
            study.simulated,
            keep,
            drop,
            held,
        )
        self.number = {person: n for n, person in enumerate(days.ids)}
        self.resolutions = _resolutions(study)
        self.channels = study.channels
        self.panel = replace(study_panel(study, days), exposure=exposure).without(drop)
        if not self.panel.columns:
            raise InputError("No column with a value for each day is left to release. Drop fewer.")

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        return table_candidates(without_rare_text(self.panel), self.keep, self.held, max_risk)

    def check(self, steps: Steps) -> None:
        if not all(isinstance(step, TableStep) for step in steps):
            raise InputError("The recipe has steps for signals, but it is tables that are being protected.")

    def make(self, steps: Steps, part: Track | None = None) -> Made:
        panel = protected_tables(self._of(part), steps)
        names = pseudonyms(panel.records, simulated=self.simulated)
        records = records_made(steps)
        key = None
        if records != "synthetic":
            people = [self.ids[owner] for owner in panel.owner]
            key = pl.DataFrame({"pseudonym": names, "person": people, "days_moved": panel.shift})
        return Made(Release(panel_study(panel, names), key, records, panel.dated), panel.rules, panel.shrunk)

    def imitate(self, steps: Steps, part: Track) -> dict[Attacker, Study]:
        repeated = tuple(step for step in steps if step.attacker == "repeats")
        imitated = tuple(step for step in steps if step.attacker != "skips")
        followed: dict[Attacker, Steps] = {}
        if not all(isinstance(step, DropColumns) for step in repeated):
            followed["adapted"] = repeated
        if imitated != repeated:
            followed["adapted with noise"] = imitated
        views = {}
        for attacker, copied in followed.items():
            with suppress(InputError):  # nothing of their data is left, which teaches them nothing
                panel = treated(without_rare_text(self._of(part)), copied)
                views[attacker] = panel_study(panel, [self.ids[owner] for owner in panel.owner])
        return views

    def fates(self, release: Study) -> Iterator[Fate]:
        released = _resolutions(release)
        common = without_rare_text(self.panel)
        audited = {column.name for column in (*self.panel.columns, *self.panel.attributes)}
        audited |= {column.name for table in self.panel.finer for column in table.columns}
        rare = audited - set(_resolutions(panel_study(common, self.ids))) | _held_by_few(self.panel)
        blanked = _levels_lost(self.panel, common)
        for name, resolutions in self.resolutions.items():
            if name in released:
                fate = (
                    f"released by {' and '.join(released[name])}"
                    if released[name]
                    else "released as an attribute"
                )
                if finer := [resolution for resolution in resolutions if resolution not in released[name]]:
                    fate += f"; its copy by {' and '.join(finer)} is withheld"
                if name in blanked:
                    fate += f"; values that under {FEWEST_HOLDERS} people hold are left empty"
            elif name in self.dropped:
                fate = "withheld by --drop"
            elif name in rare:
                fate = f"withheld: under {FEWEST_HOLDERS} people have it, or any one of its values"
            elif name in audited:
                fate = "withheld by the recipe"
            else:
                fate = "withheld: it has no value to audit"
            yield Fate(name, fate)
        yield from (
            Fate(name, "withheld: signals are protected in a run of their own") for name in self.channels
        )

    def _of(self, part: Track | None) -> Panel:
        """The days on which `part` has samples."""
        panel = self.panel
        if part is None:
            return panel
        person = np.array([self.number[name] for name in part.ids])[part.samples.person]
        span = panel.day.max() - panel.day.min() + 1
        rows = np.searchsorted(panel.record * span + panel.day, person * span + part.samples.time // DAY)
        return panel.rows(np.unique(rows))


def _resolutions(study: Study) -> dict[str, list[str]]:
    """Those at which each column is held; none for an attribute."""
    resolutions: dict[str, list[str]] = {}
    for table in study.tables:
        for name in table.measures:
            resolutions.setdefault(name, []).append(table.resolution)
    if study.attributes is not None:
        resolutions |= {name: [] for name in study.attributes.columns[1:] if name not in resolutions}
    return resolutions


def _held_by_few(panel: Panel) -> set[str]:
    people = np.sum(~np.isnan(np.hstack([panel.means(), panel.traits])), axis=0)
    columns = (*panel.columns, *panel.attributes)
    return {column.name for column, count in zip(columns, people, strict=True) if count < FEWEST_HOLDERS}


def _levels_lost(panel: Panel, common: Panel) -> set[str]:
    kept = {column.name: column.levels for column in (*common.columns, *common.attributes)}
    return {c.name for c in (*panel.columns, *panel.attributes) if kept.get(c.name, c.levels) != c.levels}
