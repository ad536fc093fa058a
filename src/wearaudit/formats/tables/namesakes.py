"""Stops where the rows show that one id may be several people."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import DAY, MINUTE
from wearaudit.formats import names
from wearaudit.formats.notes import Log
from wearaudit.formats.persons import layout_words
from wearaudit.formats.tables.dates import SECOND
from wearaudit.formats.tables.part import Part
from wearaudit.formats.tables.resolution import in_order

_SITE = re.compile(
    r"(study)?(site|cent(er|re)|clinic|hospital|school|cohort|country|study)(id|no|code|name)?"
)
# A diary of meals or workouts has several labelled rows a day, but not of these.
_ONE_AT_A_TIME = ("steps", "resting_heart_rate", "sedentary_minutes", "lightly_active_minutes")
_FEWEST_CLASHES = 4  # for one person; fewer may be days that two exports both hold
_NEARLY_ALL = 0.9  # of the clashing rows, since a few may be true repeats
_MOVERS = 0.1  # of the people; more do not move from one site to another


def check_namesakes(parts: list[Part], named: bool, log: Log) -> None:
    """Ask about ids with two series of records. If the user `named` the person, note them as lost instead."""
    alike = defaultdict(list)
    for part in parts:
        if part.sources[0].place is None and (gap := _usual_gap(part)):
            alike[frozenset(map(names.fold, part.values.columns)), gap].append(part)
    for (_, gap), same in alike.items():
        sites = [name for name in same[0].values.columns if _SITE.fullmatch(names.key(name))]
        one_file = len(same) == len(same[0].sources) == 1
        may_have_moved = same[0].person_name and (sites or not one_file)
        if len(same) == 1 and not may_have_moved and in_order(same[0].person, same[0].time):
            continue
        rows, first = _rows(same), same[0]
        # Readings seconds apart are often stamped with their minute.
        doubled = _doubled(rows, first) if gap > MINUTE or len(same) > 1 else rows.clear()
        if doubled.height and named:
            text = "{n} id(s) with two different records for most of their times, which hides what each gives away."
            people = doubled["person"].unique()
            log.lose(text, n=len(people), where=[first.ids[person] for person in people])
        elif doubled.height:
            cause = "has different records for most of its times"
            raise _question(first, doubled, cause, _what_parts(doubled, first))
        elif not named and first.person_name:
            for site in [*sites, "group"]:
                if (moved := _moved(rows, site if site == "group" else _column(site))).height:
                    column = _path_column(moved) if site == "group" else site
                    raise _question(first, moved, f"occurs under more than one {column}", column)


def with_repeats_apart(part: Part) -> Part:
    """The second row that a daily table has for an id and a date goes to the record "id (2)", and so on.

    A synthesiser that draws each row by itself makes many such. Merged, they would hide what was released.
    """
    if part.step or np.any(part.time % (DAY * SECOND)):
        return part
    rows = pl.DataFrame({"source": part.origin, "person": part.person, "time": part.time})
    repeat = rows.select(pl.int_range(pl.len()).over("source", "person", "time")).to_series().to_numpy()
    if not repeat.any():
        return part
    records, record = np.unique(np.column_stack([part.person, repeat]), axis=0, return_inverse=True)
    ids = tuple(f"{part.ids[person]} ({n + 1})" if n else part.ids[person] for person, n in records)
    return replace(part, ids=ids, person=record.astype(np.uint32))


def _usual_gap(part: Part) -> int:
    """Seconds between a person's times, a day at most, so that daily and hourly tables are not compared."""
    times = np.unique(part.time[:10_000][part.person[:10_000] == part.person[0]])
    return min(int(np.median(np.diff(times)) // SECOND), DAY) if len(times) > 1 else DAY


def _column(measure: str) -> str:
    return f"measure {names.fold(measure)}"


def _rows(parts: list[Part]) -> pl.DataFrame:
    """Each row's person, time, path and measures, and the site or arm that the path names."""
    frames = []
    for part in parts:
        paths = [source.path.parts[-2:] if source.path else ("",) for source in part.sources]
        places = {
            "source": list(map(str, part.sources)),
            "folder": [path[0] for path in paths],
            "group": ["/".join(layout_words.groups(path)) or None for path in paths],
        }
        frame = pl.DataFrame(places, dict.fromkeys(places, pl.Categorical))[part.origin]
        measures = part.values.rename(_column)
        frames.append(frame.with_columns(*measures, person=part.person, time=part.time))
    return pl.concat(frames, how="diagonal_relaxed")


def _doubled(rows: pl.DataFrame, part: Part) -> pl.DataFrame:
    """The clashing rows of those people who have different numbers for half of their times or more."""
    numbers = [column.name for column in part.values if column.dtype == pl.Float64]
    if len(numbers) < part.values.width:
        numbers = [name for name in numbers if name in _ONE_AT_A_TIME]
    repeated = rows.filter(pl.struct("person", "time").is_duplicated())
    differs = [pl.col(_column(name)).drop_nulls().n_unique().over("person", "time") > 1 for name in numbers]
    clashing = repeated.filter(pl.any_horizontal(False, *differs))
    counts = [
        some.join(clashing, on="person", how="semi").group_by("person").agg(pl.col("time").n_unique())
        for some in (clashing, rows)
    ]
    many = counts[0].join(counts[1], on="person", suffix=" in all")
    many = many.filter(pl.col("time") >= _FEWEST_CLASHES, 2 * pl.col("time") >= pl.col("time in all"))
    return clashing.join(many, on="person", how="semi", maintain_order="left")


def _moved(rows: pl.DataFrame, site: str) -> pl.DataFrame:
    """The rows of the ids that are at one site for a time and then at another, if there are many."""
    sited = rows.drop_nulls(site)
    visits = sited.group_by("person").agg(
        sites=pl.col(site).n_unique(), stays=pl.col(site).sort_by("time").rle().len()
    )
    moved = visits.filter(pl.col("sites") > 1, pl.col("stays") == pl.col("sites"))
    many = moved.height > _MOVERS * visits.height
    return sited.join(moved, on="person", how="semi", maintain_order="left") if many else sited.clear()


def _what_parts(clashing: pl.DataFrame, part: Part) -> str | None:
    """The column with the fewest values that tells the clashing rows apart."""
    columns = {name: _column(name) for name in part.values.columns if name not in names.MEASURES}
    columns[_path_column(clashing)] = "source"
    size = {name: clashing[column].n_unique() for name, column in columns.items()}
    enough = _NEARLY_ALL * clashing.height
    fits = [
        name
        for name, column in columns.items()
        if clashing.n_unique(["person", "time", column]) > enough and 2 * size[name] < enough
    ]
    return min(fits, key=size.__getitem__, default=None)


def _path_column(rows: pl.DataFrame) -> str:
    return "folder" if rows["folder"].n_unique() > 1 else "file"


def _question(part: Part, rows: pl.DataFrame, cause: str, column: str | None) -> InputError:
    person = part.person_name or "{person}"
    several = (
        f"--person '{column},{person}'" if column and part.person_name else "the right --person and --time"
    )
    count = rows["person"].n_unique()
    return InputError(
        f"{rows['source'][0]}: the id {part.ids[rows['person'][0]]!r} {cause}, like {count:,} in all. If each is "
        f"several people, give {several}. If each is one, say so with --person '{person}'."
    )
