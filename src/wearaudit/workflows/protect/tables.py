"""Making releases of a study's tables."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from wearaudit.data.arrays import ranges
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Panel
from wearaudit.data.protection import Fate
from wearaudit.data.release import FEWEST_HOLDERS, Release
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study
from wearaudit.protections.applying import protected_tables, records_made, starting_point, treated
from wearaudit.protections.bands import Generalise
from wearaudit.protections.base import TableStep
from wearaudit.protections.rare import without_rare_text
from wearaudit.protections.treatments import UNCHANGED, treatment
from wearaudit.protections.values import DropColumns
from wearaudit.samples.panels import panel_study
from wearaudit.scenarios.pairing import Attacker
from wearaudit.workflows.protect.candidates import Asked, table_candidates
from wearaudit.workflows.protect.making import Made, Steps, pseudonyms

EXPOSURE = "other-days: 1 day"


class TableMaker:
    """Of a `panel` whose records are the `ids`. Past the first `tabled`, they have attributes and no days.

    `study` has every column whose fate is to be told, with its attributes separated.
    """

    def __init__(
        self, study: Study, panel: Panel, ids: list[str], asked: Asked, drop: list[str], tabled: int
    ) -> None:
        self.ids, self.asked, self.dropped, self.tabled = ids, asked, drop, tabled
        self.simulated = study.simulated
        self.number = {person: n for n, person in enumerate(ids)}
        self.resolutions = _resolutions(study)
        self.panel = panel.without(drop)
        if not self.panel.columns:
            remedy = (
                "Drop fewer."
                if panel.columns
                else "Categories by the hour or minute cannot be released alone."
            )
            raise InputError(f"No column with a value for each day is left to release. {remedy}")

    @cached_property
    def common_panel(self) -> Panel:
        return without_rare_text(self.panel)

    def note_exposure(self, risks: pl.DataFrame) -> None:
        """From the audit's `risks` for each person, how often each was picked out from one other day."""
        if EXPOSURE in risks.columns:
            rows = pl.DataFrame({"person": self.ids}).join(
                risks, on="person", how="left", maintain_order="left"
            )
            self.panel = replace(self.panel, exposure=rows[EXPOSURE].fill_null(0).to_numpy())

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        return table_candidates(self.common_panel, self.asked.keep, self.asked.held, max_risk)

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
        return Made(Release(self._study(panel, names), key, records, panel.dated), panel.rules, panel.shrunk)

    def imitate(self, steps: Steps, part: Track | None) -> dict[Attacker, Study]:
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
                panel = treated(*starting_point(self._of(part), copied))
                views[attacker] = self._study(panel, [self.ids[owner] for owner in panel.owner])
        return views

    def fates(self, release: Study, steps: Steps) -> Iterator[Fate]:
        released = _resolutions(release)
        common = self.common_panel
        audited = set(self.panel.all_names)
        rare = audited - set(common.all_names) | _held_by_few(self.panel)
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
            yield Fate(name, fate, self._treatment(name, release, steps) if name in released else "")

    def _treatment(self, name: str, release: Study, steps: Steps) -> str:
        attributes = release.attributes
        if attributes is None or name not in attributes.columns or records_made(steps) == "synthetic":
            return treatment(steps, name, is_channel=False)
        given = next((column for column in self.panel.attributes if column.name == name), None)
        if given and not given.levels and attributes.schema[name] == pl.String:
            return "put in bands"
        is_generalised = any(isinstance(step, Generalise) and name not in step.exact for step in steps)
        return "any rare values pooled or left empty" if is_generalised else UNCHANGED

    def _study(self, panel: Panel, names: list[str]) -> Study:
        study = panel_study(panel, names)
        if self.tabled == len(self.ids):
            return study
        with_days = [name for name, owner in zip(names, panel.owner, strict=True) if owner < self.tabled]
        tables = (replace(t, frame=t.frame.filter(pl.col("person").is_in(with_days))) for t in study.tables)
        return replace(study, tables=tuple(table for table in tables if table.frame.height))

    def _of(self, part: Track | None) -> Panel:
        """The days on which `part` has samples."""
        panel = self.panel
        if part is None:
            return panel
        person = np.array([self.number[name] for name in part.ids])[part.samples.person]
        people = np.flatnonzero(np.bincount(person))
        theirs = ranges(panel.bounds[people], panel.counts[people])
        record, day = panel.record[theirs], panel.day[theirs]
        span = day.max() - day.min() + 1
        found = np.searchsorted(record * span + day, person * span + part.samples.time // DAY)
        return panel.rows(theirs[np.unique(found)])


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
