"""From a study's panel to a synthetic one: people first, then their calendars, their days and their hours."""

from dataclasses import dataclass, replace

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints, ranges
from wearaudit.data.panel import Column, Panel
from wearaudit.protections.synthesis.calendars import Calendars, usual_step
from wearaudit.protections.synthesis.covariates import Timing
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.finer import FinerModel
from wearaudit.protections.synthesis.patterns import find_patterns
from wearaudit.protections.synthesis.people import draw_people, nested
from wearaudit.protections.synthesis.series import Series
from wearaudit.protections.synthesis.settled import Settled
from wearaudit.protections.synthesis.tables import Source, TableModel
from wearaudit.protections.synthesis.words import lines, rule_phrases
from wearaudit.rules import Rows, find_rules

# A large study is drawn in batches of at least this size, which bounds the memory. So many people hide each
# other without any shrinking, and each batch shows its own people's findings, so that together they show all.
BATCH_PEOPLE, BATCH_ROWS = 1_000, 200_000


@dataclass(frozen=True)
class Batch:
    """Synthetic people, with the rules that they keep and the associations that they lack, as phrases."""

    series: Series
    values: Floats
    traits: Floats
    rules: list[tuple[str, str]]
    shrunk: list[tuple[str, str]]


def synthesise(panel: Panel, dial: Dial, rng: np.random.Generator) -> Panel:
    """As many synthetic records as the panel has, of which none stands for any one of them."""
    if not panel.finer:
        return _by_day(panel, dial, rng)
    finer = FinerModel(panel, dial)
    return finer.draw(_by_day(finer.extended_panel(), dial, rng), rng)


def _by_day(panel: Panel, dial: Dial, rng: np.random.Generator) -> Panel:
    count = max(min(panel.records // max(BATCH_PEOPLE, 20 * dial.fewest), len(panel.day) // BATCH_ROWS), 1)
    dial = replace(dial, batches=count)
    batches = [
        _batch(panel, people, dial, rng) for people in np.array_split(rng.permutation(panel.records), count)
    ]
    counts = np.concatenate([batch.series.counts for batch in batches])
    return replace(
        panel,
        record=np.repeat(np.arange(panel.records), counts),
        day=np.concatenate([batch.series.day for batch in batches]),
        values=np.concatenate([batch.values for batch in batches]) + 0.0,  # turns -0.0 into 0.0
        traits=np.concatenate([batch.traits for batch in batches]) + 0.0,
        shift=np.zeros(panel.records, int),
        exposure=np.zeros(panel.records),
        finer=(),
        rules=lines(_in_all([batch.rules for batch in batches])),
        shrunk=lines(_in_all([batch.shrunk for batch in batches])),
    )


def _batch(panel: Panel, people: Ints, dial: Dial, rng: np.random.Generator) -> Batch:
    counts = panel.counts[people]
    rows = ranges(panel.bounds[people], counts)
    record, day = np.repeat(np.arange(len(people)), counts), panel.day[rows].astype(np.int64)
    series = Series(record, day, usual_step(record, day))
    source = Source.of(Rows(record, day, panel.values[rows], panel.columns), dial.fewest)
    rules = find_rules(source.rows)
    patterns = find_patterns(source.rows, rules, dial.fewest)
    settled = Settled.of(source, series, rules, dial.fewest)
    calendars = Calendars(series, dial, dated=panel.dated)
    noise = dial.noise(len(panel.columns) + len(panel.attributes), panel.records)

    # A constant that a person lacks is already missing among their traits.
    marks = np.delete(
        patterns.marks,
        [patterns.of_column[j] for j in settled.constants if patterns.of_column[j] >= 0],
        axis=0,
    )
    has = series.sums(marks) > 0
    has = has[(~has).sum(axis=1) >= dial.fewest]
    parts = [panel.traits[people], np.reshape(settled.traits, (-1, len(people))).T, calendars.traits, has.T]
    columns = (
        *panel.attributes,
        *settled.columns,
        Column(""),
        Column(""),
        *[Column("", binary=True)] * len(has),
    )
    drawn = draw_people(np.hstack(parts), columns, dial, noise, rng)
    traits, new_settled, new_calendars, new_has = np.split(
        drawn.drawn.values, np.cumsum([part.shape[1] for part in parts[:-1]]), axis=1
    )

    def facts(series: Series, has: Bools, values: dict[int, Floats]) -> Bools:
        return np.vstack([has[:, series.record], *(~np.isnan(values[j]) for j in settled.constants)])

    timing = Timing(series, dated=panel.dated)
    old = settled.values(parts[1], series)
    study = timing.context(series, drawn.study, settled.periods(old), facts(series, has, old))
    new_series = calendars.draw(new_calendars, rng)
    given = settled.values(new_settled, new_series)
    release = timing.context(
        new_series,
        drawn.release,
        settled.periods(given),
        facts(new_series, nested(new_has.T == 1, has, rng), given),
    )
    days = TableModel(source, study, rules, patterns, dial, noise).draw(release, given, rng)

    kept = rule_phrases(days.rules, panel.names) + rule_phrases(
        drawn.drawn.rules, [column.name for column in columns]
    )
    kept += [
        (f"{panel.names[j]} goes through its phases in order", "") for j in settled.phases if panel.names[j]
    ]
    kept += [(f"{name} keeps its steps", "") for name in source.stepped()]
    shrunk = [
        (f"{first} {how}", second)
        for table in (days, drawn.drawn)
        if table.targets
        for first, how, second in table.targets.shrunk()
    ]
    return Batch(new_series, days.values, traits, kept, shrunk)


def _in_all(lists: list[list[tuple[str, str]]]) -> list[tuple[str, str]]:
    common = set(lists[0]).intersection(*lists[1:])
    return [phrase for phrase in lists[0] if phrase in common]
