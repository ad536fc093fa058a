"""Protecting a study's tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from wearaudit.attacks.likelihood import likelihood
from wearaudit.data.errors import InputError
from wearaudit.data.panel import Column, Panel
from wearaudit.data.protection import Analysis, Fate
from wearaudit.data.results import Skipped
from wearaudit.data.samples import Track
from wearaudit.data.study import Study
from wearaudit.formats.writing import write_table
from wearaudit.protections.base import TableStep
from wearaudit.protections.people import Generalise, Suppress
from wearaudit.protections.prediction import Examples, accuracy, prediction_analysis
from wearaudit.protections.utility import Yardstick
from wearaudit.protections.values import DropColumns
from wearaudit.risk.linking import days, link
from wearaudit.samples.panels import daily_panel, holding_ids, panel_frames
from wearaudit.samples.splits import halves
from wearaudit.workflows.protect.candidates import table_candidates
from wearaudit.workflows.protect.subject import Attempts, Steps, Written, pseudonyms
from wearaudit.workflows.protect.table_risk import TableRisk, protected

UNKEPT_WEIGHT = 0.1


class Tables:
    skipped: Sequence[Skipped] = ()

    def __init__(
        self, study: Study, track: Track, keep: list[str], drop: list[str], label: str | None, seed: int
    ) -> None:
        self.study, self.ids, self.label, self.seed = study, track.ids, label, seed
        self.keep, self.dropped = [*keep, label] if keep and label else keep, drop
        panel = daily_panel(study, track)
        self.naming = holding_ids(panel, track.ids)
        drop = [*drop, *self.naming]
        held = [column.name for column in (*panel.columns, *panel.attributes)]
        if not set(panel.names) - set(drop):
            raise InputError("No column with a value for each day is left to release. Drop fewer.")
        if label is not None and label not in set(held) - set(drop):
            raise InputError(
                f"--label must be an attribute or a daily column that is not dropped; got {label!r}."
            )
        self.panel = protected(panel, (DropColumns(tuple(name for name in drop if name in held)),))
        self.people = self.panel.records
        self.yardstick = Yardstick(
            self.panel, {n: UNKEPT_WEIGHT for n in self.panel.names if keep and n not in self.keep}
        )

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        return table_candidates(self.panel, self.keep, max_risk)

    def check(self, steps: Steps) -> None:
        if not all(isinstance(step, TableStep) for step in steps):
            raise InputError("The recipe has steps for signals, but it is tables that are being protected.")
        if any(isinstance(step, Suppress) for step in steps) and self.panel.counts.max() > 1:
            linked = link(likelihood, halves(self.panel.samples()), [days(1)], self.seed)
            exposure = np.zeros(self.people)
            exposure[linked.targets] = linked.hits(days(1))
            self.panel = replace(self.panel, exposure=exposure)
        protected(self.panel, steps)

    def measure(self, steps: Steps, *, thorough: bool) -> tuple[Attempts, tuple[Analysis, ...]]:
        return self._audit(steps, protected(self.panel, steps), thorough=thorough)

    def write(self, steps: Steps, folder: Path, file_format: str) -> Written:
        release = protected(self.panel, steps)
        names = pseudonyms(release.records, simulated=self.study.simulated)
        for name, frame in panel_frames(release, names).items():
            write_table(frame, folder, name, file_format)
        truth = release.truth()
        key = {
            "pseudonym": names,
            "person": [self.ids[owner] for owner in release.owner],
            "own_share": np.asarray(truth.shares[release.owner, np.arange(release.records)]).round(4),
            "days_moved": release.shift,
        }
        columns = [
            (column.name, _holds(column, per))
            for per, side in (("day", release.columns), ("person", release.attributes))
            for column in side
        ]
        columns.insert(0, ("date", "the wearer's day") if release.dated else ("day", "a count from 1"))
        audited = self._audit(steps, release, thorough=True)
        return Written(
            *audited, pl.DataFrame(key), columns, list(self._fates(release)), int(truth.released.sum())
        )

    def _audit(
        self, steps: Steps, release: Panel, *, thorough: bool
    ) -> tuple[Attempts, tuple[Analysis, ...]]:
        analyses = self.yardstick(release)
        if self.label:
            analyses = (
                *analyses,
                prediction_analysis(self.label, self._clean_accuracy, accuracy(self._folds(steps))),
            )
        return TableRisk(self.panel, steps, self.seed, thorough=thorough).attempts(release), analyses

    @cached_property
    def _clean_accuracy(self) -> tuple[float, float]:
        return accuracy(self._folds(()))

    def _folds(self, steps: Steps) -> Iterator[tuple[Examples, Examples]]:
        """Train on the release of two thirds of the people, and test on the clean data of the others."""
        fold = np.random.default_rng(self.seed).permutation(self.people)[self.panel.record] % 3
        # Bands would rename the classes, so the label is predicted as it was.
        steps = tuple(step for step in steps if not isinstance(step, Generalise))
        for n in range(min(3, self.people)):
            train = protected(self.panel.rows(fold != n), steps)
            shared = [name for name in train.names if name != self.label]
            yield self._examples(train, shared), self._examples(self.panel.rows(fold == n), shared)

    def _examples(self, panel: Panel, names: list[str]) -> Examples:
        def labels(panel: Panel) -> tuple[np.ndarray, bool]:
            for values, columns in (
                (panel.values, panel.columns),
                (panel.traits[panel.record], panel.attributes),
            ):
                for own, column in zip(values.T, columns, strict=True):
                    if column.name == self.label:
                        return own, column.discrete
            return np.full(len(panel.day), np.nan), True

        own, discrete = labels(panel)
        rows = ~np.isnan(own)
        classes = own[rows] if discrete else own[rows] > np.nanmedian(labels(self.panel)[0])
        return panel.values[rows][:, [panel.names.index(name) for name in names]], classes.astype(int)

    def _fates(self, release: Panel) -> Iterator[Fate]:
        study, fixed = self.study, [column.name for column in release.attributes]
        attributes = study.attributes.columns[1:] if study.attributes is not None else []
        for name in dict.fromkeys([*study.columns, *attributes]):
            finer = [
                table.resolution
                for table in study.tables
                if name in table.measures and table.resolution != "day"
            ]
            if name in release.names:
                yield Fate(
                    name, "released by day" + f"; its copy by {' and '.join(finer)} is withheld" * bool(finer)
                )
            elif name in fixed:
                yield Fate(name, "released as an attribute")
            elif name in self.naming:
                yield Fate(name, "withheld: it holds people's ids")
            elif name in self.dropped:
                yield Fate(name, "withheld by --drop")
            elif name in (column.name for column in (*self.panel.columns, *self.panel.attributes)):
                yield Fate(name, "withheld by the recipe")
            else:
                yield Fate(name, "withheld: it has no daily value to audit")
        yield from (
            Fate(name, "withheld: signals are protected in a run of their own") for name in study.channels
        )


def _holds(column: Column, per: str) -> str:
    kind = "a category" if column.levels else "0 or 1" if column.binary else "a number, in the source's unit"
    return f"{kind}, for each {per}"
