"""Drawing the synthetic people: attributes, calendars, timing of phases and who has which columns, all together."""

from dataclasses import dataclass

import numpy as np

from wearaudit.data.arrays import Bools, Floats
from wearaudit.data.panel import Column
from wearaudit.protections.synthesis.design import Conditions, Covariates
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.patterns import find_patterns
from wearaudit.protections.synthesis.tables import REACH, StudyTable, TableModel, encoded
from wearaudit.protections.synthesis.timeline import Timeline
from wearaudit.protections.synthesis.words import Phrase, rule_phrases, shrunk_phrases
from wearaudit.rules import Rows, find_rules


@dataclass(frozen=True)
class Traits:
    """Of each person: `attributes`, what `settled` their daily columns, their `calendar`, and which marks each `has`.

    The last is marks x people, and the others have a row for each person.
    """

    attributes: Floats
    settled: Floats
    calendar: Floats
    has: Bools


@dataclass(frozen=True)
class People:
    """The release's `traits`; the study's and the release's as covariates; and what was kept and shrunk."""

    traits: Traits
    study: Covariates
    release: Covariates
    rules: list[Phrase]
    shrunk: list[Phrase]


def draw_people(
    old: Traits, columns: tuple[Column, ...], dial: Dial, noise: float, rng: np.random.Generator
) -> People:
    """`columns` describe the attributes and the settled traits. A column without a name is the model's own."""
    parts = [old.attributes, old.settled, old.calendar, old.has.T]
    columns += (Column(""),) * old.calendar.shape[1] + (Column("", binary=True),) * len(old.has)
    traits = np.hstack(parts)
    count = len(traits)
    series = Timeline.of_people(count)
    source = StudyTable.of(Rows(series.record, series.day, traits, columns), dial.fewest)
    # An age that is always below the number of days in the study is an accident.
    rules = [
        rule
        for rule in find_rules(source.rows)
        if rule.evident and all(columns[j].name or columns[j].discrete for j in rule.columns)
    ]
    context = Conditions(series, Covariates.none(count), Covariates.none(count), np.zeros((0, count), bool))
    patterns = find_patterns(source.rows, rules, dial.fewest)
    drawn = TableModel(source, context, rules, patterns, dial, noise).draw(context, {}, rng)
    every = range(len(columns))
    encodings = source.encodings(every)
    ends = np.cumsum([part.shape[1] for part in parts[:-1]])
    attributes, settled, calendar, has = np.split(drawn.values, ends, axis=1)
    return People(
        Traits(attributes, settled, calendar, _nested(has.T == 1, old.has, rng)),
        encoded(encodings, columns, [source.capped(j, REACH) for j in every], count),
        encoded(encodings, columns, list(drawn.values.T), count),
        rule_phrases(drawn.rules, [column.name for column in columns]),
        shrunk_phrases(drawn.targets),
    )


def _nested(has: Bools, study: Bools, rng: np.random.Generator) -> Bools:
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
