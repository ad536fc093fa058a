"""Drawing one table, of people or of days: first which values each row has, and then the values."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.calibration import calibrated
from wearaudit.protections.synthesis.columns import ColumnModel, Encoding
from wearaudit.protections.synthesis.decoding import Decoder
from wearaudit.protections.synthesis.design import Conditions, Covariates, PanelDesign, Term
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.domains import Releasable, releasable, within_domain
from wearaudit.protections.synthesis.marks import draw_marks
from wearaudit.protections.synthesis.patterns import Patterns
from wearaudit.protections.synthesis.repair import made_to_keep
from wearaudit.protections.synthesis.strata import Stratifier
from wearaudit.protections.synthesis.targets import Targets, find_targets, mean_errors
from wearaudit.rules import Rows, Rule
from wearaudit.rules.base import alike
from wearaudit.rules.grids import Domain
from wearaudit.rules.lookups import Lookup

FLAGS, FEWEST_FLAGS = 24, 4  # for the levels of all of a table's categories together, and of any one
REACH = 0.5  # findings are taken from values capped this share of the releasable range beyond it


@dataclass(frozen=True)
class StudyTable:
    """A table of the study. `rows` has no category that is withheld, and no column without `limits`."""

    rows: Rows
    limits: list[Releasable | None]

    @classmethod
    def of(cls, rows: Rows, fewest: int) -> "StudyTable":
        values = np.array(rows.values, float, order="F")
        values[np.isinf(values)] = np.nan
        limits = []
        for j, column in enumerate(rows.columns):
            limit = releasable(values[:, j], rows.record, column, fewest)
            if limit is None or column.levels:
                values[:, j] = within_domain(values[:, j], column, limit.domain if limit else None)
            limits.append(limit)
        return cls(replace(rows, values=values), limits)

    def capped(self, column: int, reach: float = 0.0) -> Floats:
        limit = self.limits[column]
        if limit is None:
            return self.rows.values[:, column]
        beyond = reach * (limit.domain.high - limit.domain.low)
        return np.clip(self.rows.values[:, column], limit.domain.low - beyond, limit.domain.high + beyond)

    def stepped(self) -> list[str]:
        """The columns whose values move in larger steps than their last digit."""
        return [
            column.name
            for column, limit in zip(self.rows.columns, self.limits, strict=True)
            if limit and column.name and limit.domain.step > 1.5 * 10.0**-column.decimals
        ]

    def encodings(self, chosen: Sequence[int], passive: Collection[int] = ()) -> list[Encoding]:
        """A `passive` column gets no variables."""
        columns = self.rows.columns
        categories = sum(len(columns[j].levels) > 2 for j in chosen if j not in passive)
        flags = max(FLAGS // max(categories, 1), FEWEST_FLAGS)
        return [Encoding(self.capped(j, REACH), columns[j], 0 if j in passive else flags) for j in chosen]


@dataclass(frozen=True)
class Drawn:
    """A table of the release, the study's `rules` that it keeps, and the `targets` of its values."""

    values: Floats
    rules: list[Rule]
    targets: Targets | None


def encoded(
    encodings: Sequence[Encoding], columns: Sequence[Column], values: Sequence[Floats], length: int
) -> Covariates:
    """The variables of these columns. One without a name is the model's own."""
    variables = np.empty((sum(encoding.count for encoding in encodings), length), np.float32)
    terms: list[Term] = []
    for encoding, column, column_values in zip(encodings, columns, values, strict=True):
        variables[len(terms) : len(terms) + encoding.count] = encoding.variables(column_values)
        terms += [Term(column.name, column.name)] * encoding.count
    return Covariates(variables, tuple(terms))


@dataclass(frozen=True)
class TableModel:
    """A table of the study in its `context`, with its rules and patterns."""

    source: StudyTable
    context: Conditions
    rules: list[Rule]
    patterns: Patterns
    dial: Dial
    noise: float

    def draw(self, release: Conditions, given: dict[int, Floats], rng: np.random.Generator) -> Drawn:
        """The columns in `given` already have their values, of which only some may be shown."""
        marks = draw_marks(self.patterns, self.context, release, self.dial, self.noise, rng)
        present = self.patterns.present(marks)
        blank = np.full(present.shape, np.nan).T
        for j, values in given.items():
            blank[present[j], j] = values[present[j]]
        domains = [
            Domain(0, 0, fixed=True) if limit is None else replace(limit.domain, fixed=j in given)
            for j, limit in enumerate(self.source.limits)
        ]
        rows = Rows(release.series.record, release.series.day, blank, self.source.rows.columns)
        values, targets = self._values(rows, present, domains, release.knowing(marks), rng)
        return Drawn(values, made_to_keep(replace(rows, values=values), self.rules, domains), targets)

    def _values(
        self,
        blank: Rows,
        present: Bools,
        domains: list[Domain],
        release: Conditions,
        rng: np.random.Generator,
    ) -> tuple[Floats, Targets | None]:
        source, study = self.source, self.context.knowing(self.patterns.marks)
        free = [j for j, domain in enumerate(domains) if not domain.fixed]
        if not free:
            return blank.values, None
        columns = [blank.columns[j] for j in free]
        labels = {
            rule.columns[0]
            for rule in self.rules
            if isinstance(rule, Lookup) and blank.columns[rule.columns[0]].levels
        }
        encodings = source.encodings(free, labels)
        models = self._column_models(free, encodings, study)
        found = encoded(encodings, columns, [source.capped(j, REACH) for j in free], len(study.series.record))
        if not found.terms:
            decoder = Decoder(blank, models, present, release.facts, np.zeros(len(free)), rng)
            return decoder.decode(np.empty((0, len(blank.record))), self.rules, domains)[0], None
        observed = PanelDesign(study, ~np.isnan(found.values))
        split = observed.split(np.nan_to_num(found.values))
        targets = find_targets(observed, split, found.terms, self.dial, self.noise, rng)
        counts = [encoding.count for encoding in encodings]
        errors = np.append(mean_errors(observed, split), 0)[np.cumsum([0, *counts[:-1]])]
        decoder = Decoder(
            blank, models, present, release.facts, self.noise * errors * rng.normal(size=len(free)), rng
        )
        design = PanelDesign(release, decoder.present, observed.fewest_days)
        smooth = np.repeat([not column.discrete for column in columns], counts)
        decode = partial(decoder.decode, rules=self.rules, domains=domains)
        return calibrated(design, targets, decode, decoder.slopes, smooth, rng), targets

    def _column_models(
        self, free: list[int], encodings: list[Encoding], study: Conditions
    ) -> dict[int, ColumnModel]:
        present = self.source.rows.present[:, free]
        leaders, group = alike(present)
        stratifiers = [
            Stratifier(study.series, study.facts, np.flatnonzero(present[:, j]), self.dial.fewest)
            for j in leaders
        ]
        models = {}
        for place, j in enumerate(free):
            limit = self.source.limits[j]
            assert limit is not None
            values = self.source.capped(j, REACH)[present[:, place]]
            models[j] = ColumnModel(values, encodings[place], limit, stratifiers[group[place]])
        return models
