"""A study's phases: their order, the change from one to another, and how that change differs by arm."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.arrays import Floats, Ints
from wearaudit.utility.checks.groups import attribute_effects
from wearaudit.utility.cohort import Cohort
from wearaudit.utility.estimates import LEAST_LEVEL_ERROR, LEAST_SHARE_ERROR, Claim, Estimates
from wearaudit.utility.series import common_levels

# A phase is a column of few values, which most people pass through in a few long stays. The limits take in a
# crossover with a run-in and washouts, and leave out a weekend flag.
MOST_PHASES = 8
SHORTEST_STAY = (
    4  # rows, in at least two phases; in a table of a few visits it is enough that nobody goes back
)
MOST_RETURNS = 2  # to a phase that the person has left, for the median person
LEAST_CHANGE_ERROR = 0.025  # changes of phase for each person


@dataclass(frozen=True)
class _Phases:
    """`levels` are in the order in which people tend to reach them."""

    column: str
    levels: list[str] | list[float]

    def codes(self, cohort: Cohort) -> Ints:
        """Each day's phase, or -1."""
        column = cohort.days.frame[self.column]
        return column.replace_strict(
            self.levels, range(len(self.levels)), default=-1, return_dtype=pl.Int64
        ).to_numpy()


class Phases:
    """Finds the columns that mark phases by how they behave, whatever they are called."""

    def __init__(self, original: Cohort) -> None:
        columns = dict.fromkeys(series.column for series in original.days.series)
        self.found = [phases for name in columns if (phases := _as_phases(original, name))]

    def __call__(self, cohort: Cohort) -> Iterator[Estimates]:
        # Many trials mark no phase. Their effect still shows between the halves of each person's time.
        late = (2 * cohort.study_day >= cohort.spans[cohort.days.person]).astype(int)
        change = _change(cohort, late, 1)
        yield attribute_effects("the change in {} over the study, by {}", cohort, cohort.paired, change)
        for phases in self.found:
            codes = phases.codes(cohort)
            yield from _order(cohort, phases, codes)
            yield from _effects(cohort, phases, codes)


def _as_phases(original: Cohort, name: str) -> _Phases | None:
    frame = original.days.frame.select("person", pl.Series("time", original.study_day), name).drop_nulls()
    if not 2 <= frame[name].n_unique() <= MOST_PHASES:
        return None
    value = pl.col(name)
    people = frame.group_by("person").agg(stays=value.rle_id().max() + 1, seen=value.n_unique())
    stays, seen = (people[column].to_numpy().astype(int) for column in ("stays", "seen"))
    runs = frame.select(pl.struct("person", level=value).rle().struct.unnest()).unnest("value")
    lengths = runs.group_by("level").agg(pl.col("len").median())["len"]
    long_stays = (lengths >= SHORTEST_STAY).sum() > 1 and np.median(stays - seen) <= MOST_RETURNS
    if np.mean(seen > 1) < 0.5 or not (long_stays or (stays == seen).all()):
        return None
    common = frame.filter(value.is_in(common_levels(frame, name)))
    levels = common.group_by(name).agg(pl.col("time").mean()).sort("time", name)[name].to_list()
    return _Phases(name, levels) if len(levels) > 1 else None


def _order(cohort: Cohort, phases: _Phases, codes: Ints) -> Iterator[Estimates]:
    """How often a person goes from each phase to each other, and how far through their time each one lies."""
    subject, columns, count = f"the order of {phases.column}", (phases.column,), len(phases.levels)
    person, code = cohort.days.person[codes >= 0], codes[codes >= 0]
    changes = np.flatnonzero((np.diff(person) == 0) & (np.diff(code) != 0))
    moves = np.zeros((len(cohort.spans), count, count))
    np.add.at(moves, (person[changes], code[changes], code[changes + 1]), 1)
    different = ~np.eye(count, dtype=bool)
    claims = [
        Claim(subject, columns, f"changes from {phases.levels[a]} to {phases.levels[b]}, for each person")
        for a, b in np.argwhere(different)
    ]
    yield Estimates(claims, cohort.people.mean(moves[:, different]), "count", LEAST_CHANGE_ERROR)
    through = (cohort.study_day + 0.5) / cohort.spans[cohort.days.person]
    claims = [Claim(subject, columns, f"how far through the study {level} lies") for level in phases.levels]
    yield Estimates(
        claims, cohort.days.cell_means(through[:, None], codes, count), "share", LEAST_SHARE_ERROR
    )


def _effects(cohort: Cohort, phases: _Phases, codes: Ints) -> Iterator[Estimates]:
    others = np.array([one.column != phases.column for one in cohort.paired], bool)
    series = [one for one in cohort.paired if one.column != phases.column]
    for code, level in enumerate(phases.levels[1:], 1):
        change, part = _change(cohort, codes, code)[:, others], f"{level} less {phases.levels[0]}"
        claims = [
            Claim(
                f"the change in {one.column} with {phases.column}",
                (one.column, phases.column),
                part,
                one.scale,
            )
            for one in series
        ]
        yield Estimates(claims, cohort.people.mean(change), "difference", LEAST_LEVEL_ERROR, "effect")
        literal = phases.column.replace("{", "{{").replace("}", "}}")
        subject = f"the change in {{}} with {literal}, by {{}}"
        yield attribute_effects(subject, cohort, series, change, part, needs=(phases.column,))


def _change(cohort: Cohort, codes: Ints, code: int) -> Floats:
    """Each person's mean in the phase `code` less that in phase 0: people x paired series."""
    before, after = (cohort.days.rows(codes == c).person_means(cohort.within[codes == c]) for c in (0, code))
    return after - before
