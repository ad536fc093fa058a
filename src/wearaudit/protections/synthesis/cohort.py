"""From a study's panel to a synthetic one: people first, then their calendars, their days and their hours."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wearaudit.data.arrays import Bools, Floats, Ints, ranges
from wearaudit.data.panel import Panel
from wearaudit.data.threads import return_freed_memory
from wearaudit.parallel import run_locally
from wearaudit.protections.synthesis.calendars import Calendars, usual_step
from wearaudit.protections.synthesis.covariates import Timing
from wearaudit.protections.synthesis.design import Conditions, Covariates
from wearaudit.protections.synthesis.dial import Dial
from wearaudit.protections.synthesis.finer import FinerModel
from wearaudit.protections.synthesis.patterns import Patterns, find_patterns
from wearaudit.protections.synthesis.people import Traits, draw_people
from wearaudit.protections.synthesis.settled import Settled
from wearaudit.protections.synthesis.tables import StudyTable, TableModel
from wearaudit.protections.synthesis.timeline import Timeline
from wearaudit.protections.synthesis.words import Phrase, lines, rule_phrases, shrunk_phrases
from wearaudit.rules import Rows, find_rules

# A large study is drawn in batches of at least this size, which bounds the memory. So many people hide each
# other without any shrinking, and each batch shows its own people's findings, so that together they show all.
BATCH_PEOPLE, BATCH_ROWS = 1_000, 200_000


@dataclass(frozen=True)
class Batch:
    """Synthetic people, with the rules that they keep and the associations that they lack, as phrases."""

    counts: Ints  # of each one's rows
    day: Ints
    values: Floats
    traits: Floats
    rules: list[Phrase]
    shrunk: list[Phrase]


def synthesise(panel: Panel, dial: Dial, rng: np.random.Generator) -> Panel:
    """As many synthetic records as the panel has, of which none stands for any one of them."""
    if not panel.finer:
        return _by_day(panel, dial, rng)
    finer = FinerModel(panel, dial)
    return finer.draw(_by_day(finer.extended_panel(), dial, rng), rng)


def _by_day(panel: Panel, dial: Dial, rng: np.random.Generator) -> Panel:
    count = max(min(panel.records // max(BATCH_PEOPLE, 20 * dial.fewest), len(panel.day) // BATCH_ROWS), 1)
    dial = replace(dial, batches=count)
    groups = np.array_split(rng.permutation(panel.records), count)
    generators = [rng, *rng.spawn(count - 1)]
    tasks = [
        partial(_batch, panel, people, dial, one) for people, one in zip(groups, generators, strict=True)
    ]
    batches = run_locally(tasks, "Drawing synthetic people")
    counts = np.concatenate([batch.counts for batch in batches])
    values = np.concatenate([batch.values for batch in batches])
    values += 0.0  # turns -0.0 into 0.0
    synthetic = replace(
        panel,
        record=np.repeat(np.arange(panel.records), counts),
        day=np.concatenate([batch.day for batch in batches]),
        values=values,
        traits=np.concatenate([batch.traits for batch in batches]) + 0.0,
        shift=np.zeros(panel.records, int),
        exposure=np.zeros(panel.records),
        finer=(),
        rules=lines(_in_all([batch.rules for batch in batches])),
        shrunk=lines(_in_all([batch.shrunk for batch in batches])),
    )
    if count > 1:  # they were drawn on threads
        del batches
        return_freed_memory()
    return synthetic


def _batch(panel: Panel, people: Ints, dial: Dial, rng: np.random.Generator) -> Batch:
    counts = panel.counts[people]
    rows = ranges(panel.bounds[people], counts)
    record, day = np.repeat(np.arange(len(people)), counts), panel.day[rows].astype(np.int64)
    series = Timeline(record, day, usual_step(record, day))
    source = StudyTable.of(Rows(record, day, panel.values[rows], panel.columns), dial.fewest)
    rules = find_rules(source.rows)
    patterns = find_patterns(source.rows, rules, dial.fewest)
    settled = Settled.of(source, series, rules, dial.fewest)
    calendars = Calendars(series, dial, dated=panel.dated)
    noise = dial.noise(len(panel.columns) + len(panel.attributes), panel.records)

    old = Traits(
        panel.traits[people],
        settled.traits(len(people)),
        calendars.traits,
        _who_has(patterns, settled, series, dial.fewest),
    )
    drawn = draw_people(old, (*panel.attributes, *settled.columns), dial, noise, rng)
    new = drawn.traits

    timing = Timing(series, dated=panel.dated)

    def conditions(
        series: Timeline, traits: Traits, personal: Covariates
    ) -> tuple[Conditions, dict[int, Floats]]:
        given = settled.values(traits.settled, series)
        facts = np.vstack([traits.has[:, series.record], *(~np.isnan(given[j]) for j in settled.constants)])
        return timing.context(series, personal, settled.periods(given), facts), given

    study = conditions(series, old, drawn.study)[0]
    release, given = conditions(calendars.draw(new.calendar, rng), new, drawn.release)
    days = TableModel(source, study, rules, patterns, dial, noise).draw(release, given, rng)

    kept = rule_phrases(days.rules, panel.names) + drawn.rules
    kept += [
        (f"{panel.names[j]} goes through its phases in order", "") for j in settled.phases if panel.names[j]
    ]
    kept += [(f"{name} keeps its steps", "") for name in source.stepped()]
    shrunk = shrunk_phrases(days.targets) + drawn.shrunk
    return Batch(release.series.counts, release.series.day, days.values, new.attributes, kept, shrunk)


def _who_has(patterns: Patterns, settled: Settled, series: Timeline, fewest: int) -> Bools:
    """Marks x people, for the marks that enough people never show. A missing constant is a trait already."""
    of_constants = [patterns.of_column[j] for j in settled.constants if patterns.of_column[j] >= 0]
    has = series.sums(np.delete(patterns.marks, of_constants, axis=0)) > 0
    return has[(~has).sum(axis=1) >= fewest]


def _in_all(lists: list[list[Phrase]]) -> list[Phrase]:
    common = set(lists[0]).intersection(*lists[1:])
    return [phrase for phrase in lists[0] if phrase in common]
