"""A release's tables as the files of its source, and as plain tables where the source had none to follow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from wearaudit.data.account import PERSON_MARK, SourceTable
from wearaudit.data.study import Study, Table
from wearaudit.formats.tables.path_groups import NAME as FILE_GROUP
from wearaudit.formats.writing import plain_tables, reshaping
from wearaudit.formats.writing.allotting import allot, splits_by_time
from wearaudit.formats.writing.cells import VISIT, dialect_of, in_columns
from wearaudit.formats.writing.files import Cells, Field, File
from wearaudit.formats.writing.origins import Origins, find_origins
from wearaudit.formats.writing.paths import path_part
from wearaudit.formats.writing.places import Place, coarser_place, find_places
from wearaudit.formats.writing.plain_tables import Laid, assemble

_RESERVED = ("codebook", "readme", "datapackage")
_RESERVED_BY_SIGNALS = ("summaries", "events")


@dataclass(frozen=True)
class Layout:
    """The files of a release's tables. `remarks` tell the recipient how they differ from the source's.

    `reveals_shifts`: people's rows go from one file into the next on a known date, which tells how they were moved.
    """

    laid: list[Laid]
    remarks: list[str]
    reveals_shifts: bool


def lay_out(release: Study, source: Study, key: pl.DataFrame | None, *, dated: bool, text: bool) -> Layout:
    shifted = key is not None and "days_moved" in key.columns and bool((key["days_moved"] != 0).any())
    places = find_places(source, moved=shifted or not dated)
    origins = find_origins(release, source, places, key)
    by_path: dict[str, list[tuple[Place, pl.DataFrame]]] = defaultdict(list)
    plain: list[Laid] = []
    for table in release.tables:
        here = [p for p in places if p.table.step == table.step and p.names & set(table.measures)]
        frame = table.frame
        for place, rows in zip(here, allot(frame, here, origins, dated=dated), strict=True):
            rows_here = _with_attributes(frame.filter(rows), place, release, source, origins)
            by_path[place.path].append((place, rows_here))
        if rest := [name for name in table.measures if not any(name in place.names for place in here)]:
            unplaced = frame.select("person", "time", *rest)
            unplaced = _filled(unplaced, rest) if here else unplaced
            if pooled := coarser_place(places, table.step, rest):
                by_path[pooled.path].append(
                    (pooled, _with_attributes(unplaced, pooled, release, source, origins))
                )
            else:
                plain.append(plain_tables.plain_table(Table(unplaced, table.step), dated=dated))
    if release.attributes is not None:
        people = release.attributes.sort("person")
        here = [place for place in places if place.table.step is None and place.names & set(people.columns)]
        for place, rows in zip(here, allot(people, here, origins, dated=dated), strict=True):
            by_path[place.path].append((place, _with_visits(people.filter(rows), place.table)))
        placed = {name for found in by_path.values() for place, _ in found for name in place.names}
        if origins.splitting and not origins.arbitrary:
            placed.add(FILE_GROUP)
        if rest := [name for name in people.columns[1:] if name not in placed]:
            plain.append(plain_tables.plain_people(people.select("person", *rest)))

    laid = [one for found in by_path.values() for one in _files(found, dated=dated, text=text)]
    reveals = shifted and dated and splits_by_time([p for found in by_path.values() for p, _ in found])
    remarks = _remarks(origins, reveals=reveals, mixed=bool(plain and source.account.tables))
    reserved = [*_RESERVED, *(_RESERVED_BY_SIGNALS if release.recordings else ())]
    return Layout(list(_apart([*laid, *plain], reserved)), remarks, reveals)


def _filled(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    return frame.filter(pl.any_horizontal(frame[name].is_not_null() for name in names))


def _with_attributes(
    rows: pl.DataFrame, place: Place, release: Study, source: Study, origins: Origins
) -> pl.DataFrame:
    """The rows with the attributes that the source repeated on each. Real rows that lacked one still do."""
    if release.attributes is None:
        return rows
    wanted = [name for name in release.attributes.columns[1:] if name in place.names - set(rows.columns)]
    if not wanted:
        return rows
    rows = rows.join(
        release.attributes.select("person", *wanted), on="person", how="left", maintain_order="left"
    )
    original = next((table.frame for table in source.tables if table.step == place.table.step), None)
    if not origins.people or original is None:
        return rows
    gapped = [name for name in wanted if name in original.columns and original[name].has_nulls()]
    true = pl.DataFrame([rows["person"].replace(origins.people), origins.true_times(rows)])
    gaps = original.select("person", "time", *(original[name].is_null() for name in gapped))
    gaps = true.join(gaps, on=["person", "time"], how="left", maintain_order="left").fill_null(False)
    return rows.with_columns(rows[name].set(gaps[name], None) for name in gapped)


def _with_visits(people: pl.DataFrame, table: SourceTable) -> pl.DataFrame:
    """A row for each person or, in a table by visit, for each visit of theirs with a value."""
    names: dict[str, list[str]] = defaultdict(list)
    for column in table.columns:
        for visit, name in column.by_visit:
            names[visit] += [name] if name in people.columns else []
    labels = [label for label in (table.visits.labels if table.visits else ()) if names[label]]
    if not labels:
        return people
    visits = pl.concat(
        _filled(people, names[label]).with_columns(pl.lit(label).alias(VISIT)) for label in labels
    )
    absent = people.join(visits, on="person", how="anti").with_columns(pl.lit(labels[0]).alias(VISIT))
    return pl.concat([visits, absent]).sort("person", maintain_order=True)


def _files(found: Sequence[tuple[Place, pl.DataFrame]], *, dated: bool, text: bool) -> Iterator[Laid]:
    """The file at one path or, if the path holds the person, each person's."""
    path = found[0][0].path
    if PERSON_MARK not in path:
        yield from _shaped([pair for pair in found if pair[1].height], path, None, dated=dated, text=text)
        return
    each: dict[str, list[tuple[Place, pl.DataFrame]]] = defaultdict(list)
    for place, rows in found:
        for (person,), some in rows.partition_by("person", as_dict=True).items():
            each[str(person)].append((place, some))
    for person, theirs in sorted(each.items()):
        yield from _shaped(
            theirs, path.replace(PERSON_MARK, path_part(person)), person, dated=dated, text=text
        )


def _shaped(
    found: Sequence[tuple[Place, pl.DataFrame]], path: str, person: str | None, *, dated: bool, text: bool
) -> Iterator[Laid]:
    def file(place: Place, cells: list[Cells], variables: Sequence[Field] = ()) -> Laid:
        described = File(
            path,
            "people" if place.table.step is None else "table",
            step=place.table.step,
            person=person,
            dialect=dialect_of(place.table),
            text_suffix=place.text_suffix,
            source=place.table,
            variables=tuple(variables),
        )
        return assemble(described, cells)

    if not found:
        return
    finest, rows = found[-1]
    if reshaping.is_long(finest.table):
        cells, variables = reshaping.to_long([(p.table, r) for p, r in found], dated=dated, text=text)
        if cells:
            laid, frame = file(finest, cells, variables)
            yield replace(laid, dialect=replace(laid.dialect, decimal=".")), frame
    elif reshaping.can_be_wide(finest.table, dated=dated):
        whole_days = (found[0][0].table, found[0][1]) if len(found) > 1 else None
        yield file(finest, reshaping.to_wide(finest.table, rows, whole_days, text=text))
    else:
        for place, rows in found:
            yield file(place, in_columns(place.table, rows, dated=dated, text=text))


def _apart(laid: Sequence[Laid], reserved: Sequence[str]) -> Iterator[Laid]:
    """The files under paths that differ even where letter case is ignored."""
    taken = set(reserved)
    for file, frame in laid:
        path, copy = file.path, 1
        while path.casefold() in taken:
            copy += 1
            path = f"{file.path}_{copy}"
        taken.add(path.casefold())
        yield replace(file, path=path), frame


def _remarks(origins: Origins, *, reveals: bool, mixed: bool) -> list[str]:
    remarks = []
    if origins.arbitrary:
        paths = ", ".join(sorted(origins.splitting))
        remarks.append(f"Records were dealt at random among these files, so do not compare them: {paths}.")
    if reveals:
        remarks.append(
            "Rows stay in the files that they came from. Since those split the study by date, the shifts of dates "
            "can be worked out."
        )
    if mixed:
        remarks.append(
            "What had no plain table in the source is in tables of its own. The codebook maps the names."
        )
    return remarks
