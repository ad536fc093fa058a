"""A described table to rows of measures, with every column searched or accounted for."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import MINUTE
from wearaudit.formats import names
from wearaudit.formats.described import owners, searching, stamps
from wearaudit.formats.described.columns import PART_OF_A_DAY, Columns
from wearaudit.formats.described.description import Combine, Vendor, VendorColumn, VendorLayout
from wearaudit.formats.found import Hints
from wearaudit.formats.identifiers import fields
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import SheetSource, Stack, factorize
from wearaudit.formats.tables.rows import are_remarks

# Columns that are no measures begin with a space, as no measure's name does.
SOURCE, LABEL, PREFERRED = " source", " label", " preferred"
TIME, START, END = " time", " start", " end"
# Whoop's journal, the longest list, offers some 160 questions.
_MOST_LABELS = 500
_LONGEST_DAY = 25 * 60  # minutes, when the clocks go back
# Vendors write 0 where they have not measured one of these.
_NEVER_ZERO = r"(?:\w+_)?(?:heart_rate|weight_kg|height_cm|hrv|breathing_rate|oxygen_saturation)|age|bmi"
_SEXES = {"m": "male", "man": "male", "f": "female", "woman": "female", "unknown": None, "undefined": None}


def in_utc(moment: str) -> str:
    """The name of the column that holds `TIME`, `START` or `END` in UTC."""
    return f"{moment} utc"


@dataclass(frozen=True)
class VendorRows:
    """What one stack of tables holds.

    `frame` has the owners, the times in seconds and the measures; it is None for a table of settings.
    `combine` says how each measure that is a number combines. `offsets` has the owners, and a `TIME` in UTC
    with the `offset` that held then. `traits` has the owners and their attributes. `identifying` says
    whether the `sources` hold a direct identifier.
    """

    frame: pl.DataFrame | None
    combine: dict[str, Combine]
    offsets: pl.DataFrame
    traits: pl.DataFrame
    person_header: tuple[str, ...]
    sources: tuple[SheetSource, ...]
    identifying: bool


def read(
    stack: Stack, vendor: Vendor, layout: VendorLayout, prefix: str, hints: Hints, log: Log
) -> VendorRows:
    """The rows of tables that `layout` describes. `prefix` goes before the names of its other columns."""
    columns = Columns(stack, log)
    moments = {
        moment: stamps.read(columns, time, hints.order)
        for moment, time in ((TIME, layout.time), (START, layout.start), (END, layout.end))
        if time
    }
    zones = [stamps.read(columns, layout.zone, hints.order)] if layout.zone else []
    measures = _described(columns, layout, moments)
    traits = _traits(columns, layout)
    keep = _kept(columns, layout)
    keys = _keys(columns, layout)
    whose = owners.find(columns, vendor, layout, hints.person)
    identifying = searching.search(columns, vendor, layout)
    # A shifted time is no instant, and would put a change of clocks at the wrong hour.
    instants = [times for moment, times in moments.items() if moment != TIME or not _is_shifted(layout)]
    offsets = _offsets(whose.columns, [*instants, *zones])
    attributes = pl.DataFrame([*whose.columns, *traits]) if traits else pl.DataFrame()
    if layout.time is None:
        return VendorRows(None, {}, offsets, attributes, whose.header, stack.sources, identifying)

    combine = {name: _combine(name, layout.measures.get(name)) for name in measures}
    if layout.by:
        measures, combine = _by_label(columns, layout, measures, combine)
    for place in [] if layout.described_only else columns.left():
        name, column = columns.undescribed(place)
        name = _unused_name(name if name.startswith(prefix) else f"{prefix}_{name}", measures)
        measures[name], combine[name] = column, _combine(name, None)
    measures = {name: _possible(name, column, vendor) for name, column in measures.items() if column.count()}
    frame = pl.DataFrame([*whose.columns, *keys, *_as_columns(moments), *measures.values()])
    dated = frame[TIME].is_not_null() | frame[in_utc(TIME)].is_not_null()
    if not (keep & dated).all():
        _note_undated(frame, keep & ~dated, stack, vendor, log)
        frame = frame.filter(keep & dated)
    return VendorRows(
        frame,
        {name: combine[name] for name in measures},
        offsets,
        attributes,
        whose.header,
        stack.sources,
        identifying,
    )


def _is_shifted(layout: VendorLayout) -> bool:
    return layout.time is not None and layout.time.shift != 0


def _described(
    columns: Columns, layout: VendorLayout, moments: dict[str, stamps.Stamps]
) -> dict[str, pl.Series]:
    found = {name: columns.measure(name, source) for name, source in layout.measures.items()}
    measures = {name: column for name, column in found.items() if column is not None}
    parts = [name for name in measures if getattr(layout.measures[name], "unit", "") == PART_OF_A_DAY]
    if parts:
        usual = pl.DataFrame({name: measures[name] for name in parts}).sum_horizontal().median()
        if isinstance(usual, float) and usual > _LONGEST_DAY:
            measures |= {name: measures[name] / MINUTE for name in parts}
    if layout.length:
        start, end = moments[START], moments[END]
        elapsed = end.utc - start.utc
        seconds = np.where(np.isnan(elapsed), end.local - start.local, elapsed)
        measures.setdefault(layout.length, pl.Series(seconds / MINUTE, nan_to_null=True))
    return measures


def _traits(columns: Columns, layout: VendorLayout) -> list[pl.Series]:
    traits = []
    for name, source in layout.traits.items():
        column = columns.measure(name, source)
        if column is None:
            continue
        if column.dtype == pl.Float64 and name != "sex":
            traits.append(column.set((column <= 0).fill_null(False), None).alias(name))
        else:
            text = column.cast(pl.String).str.strip_suffix(".0")
            traits.append((text.str.to_lowercase().replace(_SEXES) if name == "sex" else text).alias(name))
    return [trait for trait in traits if trait.count()]


def _kept(columns: Columns, layout: VendorLayout) -> pl.Series:
    keep = pl.repeat(True, len(columns.stack.origin), eager=True)
    for name, pattern in layout.only.items():
        if (wanted := columns.match(name, pattern)) is not None:
            keep &= wanted
    for name, pattern in layout.skip.items():
        if (unwanted := columns.match(name, pattern)) is not None:
            text = "{n} row(s) that the export marks as deleted or not worn, in {columns}."
            columns.log.add("left out", text, n=int(unwanted.sum()), columns=[name])
            keep &= ~unwanted
    return keep


def _keys(columns: Columns, layout: VendorLayout) -> list[pl.Series]:
    """What tells apart the rows of one period. These columns are still searched for identifiers."""
    searched = set(columns.used)
    keys = {SOURCE: columns.text(layout.source)}
    columns.used = searched
    keys[LABEL] = columns.text(layout.by)
    for name, pattern in layout.prefer.items():
        keys[PREFERRED] = columns.match(name, pattern)
    return [column.alias(name) for name, column in keys.items() if column is not None]


def _offsets(whose: list[pl.Series], moments: list[stamps.Stamps]) -> pl.DataFrame:
    """The offsets that the rows state, where each differs from the one before."""
    changes = []
    for moment in moments:
        offset = np.rint(moment.local - moment.utc)
        if not np.isnan(offset).all():
            stated = pl.DataFrame([*whose, pl.Series(TIME, moment.utc), pl.Series("offset", offset)])
            stated = stated.filter(pl.col("offset").is_not_nan())
            if not stated[TIME].is_sorted():
                stated = stated.sort(*(column.name for column in whose), TIME)
            different = pl.exclude(TIME).ne_missing(pl.exclude(TIME).shift())
            changes.append(stated.filter(pl.any_horizontal(different)))
    return pl.concat(changes) if changes else pl.DataFrame()


def _combine(name: str, source: str | VendorColumn | None) -> Combine:
    if isinstance(source, VendorColumn) and source.combine:
        return source.combine
    words = set(names.words(name))
    if words & {"max", "highest"}:
        return "max"
    if words & {"min", "lowest"}:
        return "min"
    return "sum" if names.is_total(name) else "mean"


def _by_label(
    columns: Columns, layout: VendorLayout, measures: dict[str, pl.Series], combine: dict[str, Combine]
) -> tuple[dict[str, pl.Series], dict[str, Combine]]:
    """The measures, with one for each label in place of those whose names hold a `{}`."""
    text = columns.text(layout.by)
    stack = columns.stack
    labels, codes = factorize(pl.repeat("", len(stack.origin), eager=True) if text is None else text)
    if len(labels) > _MOST_LABELS:
        raise InputError(f"{stack.sources[0]} has {len(labels):,} different {layout.by!r}. Export it again.")
    masked = fields.without_identifiers(labels.str.normalize("NFKC").to_list(), stack.where[0], columns.log)
    spelled = np.array(
        ["_".join(names.words(layout.labels.get(label, label))) or "unnamed" for label in masked]
    )
    spread, how = {}, {}
    for template, column in measures.items():
        for label in sorted(set(spelled)) if "{}" in template else [None]:
            name = names.safe(template.format(label))
            spread[name] = column.set(pl.Series((spelled != label)[codes]), None) if label else column
            how[name] = combine[template]
    return spread, how


def _unused_name(name: str, measures: dict[str, pl.Series]) -> str:
    name = names.safe(name)
    while name in measures:
        name += "_"
    return name


def _possible(name: str, column: pl.Series, vendor: Vendor) -> pl.Series:
    """The measure, without the numbers that vendors write for none."""
    if column.dtype == pl.Float64 and re.fullmatch(_NEVER_ZERO, name):
        column = column.set((column <= 0).fill_null(False), None)
    elif column.dtype == pl.Float64 and vendor.never_negative and re.search(vendor.never_negative, name):
        column = column.set((column < 0).fill_null(False), None)
    return column.alias(name)


def _as_columns(moments: dict[str, stamps.Stamps]) -> list[pl.Series]:
    return [
        pl.Series(name, seconds, nan_to_null=True)
        for moment, times in moments.items()
        for name, seconds in ((moment, times.local), (in_utc(moment), times.utc))
    ]


def _note_undated(frame: pl.DataFrame, undated: pl.Series, stack: Stack, vendor: Vendor, log: Log) -> None:
    """Exports hold stubs with neither a time nor a number, and users add totals. Neither is a loss."""
    numbers = [name for name, kind in frame.schema.items() if kind == pl.Float64 and not name.startswith(" ")]
    if numbers and undated.any():
        filled = frame.filter(undated).select(pl.any_horizontal(pl.col(numbers).is_not_null())).to_series()
        lost = filled.to_numpy() & ~are_remarks(stack.keep(undated.to_numpy()))
        log.lose(f"{{n}} {vendor.name} row(s) with values and no time.", n=int(lost.sum()), where=stack.where)
