"""Drawing the synthetic people: attributes, calendars, timing of phases and who has which columns, all together."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.design import Context, Covariates
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.patterns import find_patterns
from wearaudit.protections.synthesis.series import Series
from wearaudit.protections.synthesis.tables import REACH, Drawn, Source, TableModel, encoded
from wearaudit.rules import Rows, find_rules


@dataclass(frozen=True)
class People:
    """The `drawn` table, and the traits of the study's people and of the release's as covariates."""

    drawn: Drawn
    study: Covariates
    release: Covariates


def draw_people(
    traits: Floats, columns: tuple[Column, ...], dial: Dial, noise: float, rng: np.random.Generator
) -> People:
    """`traits` is people x columns. A column without a name is the model's own."""
    count = len(traits)
    series = Series.of_people(count)
    source = Source.of(Rows(series.record, series.day, traits, columns), dial.fewest)
    # An age that is always below the number of days in the study is an accident.
    rules = [
        rule
        for rule in find_rules(source.rows)
        if rule.evident and all(columns[j].name or columns[j].discrete for j in rule.columns)
    ]
    context = Context(series, Covariates.none(count), Covariates.none(count), np.zeros((0, count), bool))
    patterns = find_patterns(source.rows, rules, dial.fewest)
    drawn = TableModel(source, context, rules, patterns, dial, noise).draw(context, {}, rng)
    every = range(len(columns))
    encodings = source.encodings(every)
    return People(
        drawn,
        encoded(encodings, columns, [source.capped(j, REACH) for j in every], count),
        encoded(encodings, columns, list(drawn.values.T), count),
    )


def nested(has: Bools, study: Bools, rng: np.random.Generator) -> Bools:
    """Who has each column (columns x people), changed so that no one lacks another that it needs in the `study`."""
    has = has.copy()
    order = np.argsort(-study.sum(axis=1), kind="stable")
    for place, column in enumerate(order):
        needed = [other for other in order[:place] if not (study[column] & ~study[other]).any()]
        able = has[needed].all(axis=0)
        moved = np.count_nonzero(has[column] & ~able)
        has[column] &= able
        has[column, rng.permutation(np.flatnonzero(able & ~has[column]))[:moved]] = True
    return has
