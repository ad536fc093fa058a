"""The codebook: a row for each column of each kind of file."""

from dataclasses import asdict, dataclass

import polars as pl

from wearaudit.formats.codebook.cells import spell_labels
from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.files import Field, File
from wearaudit.formats.writing.meanings import describe
from wearaudit.formats.writing.release import Written


@dataclass(frozen=True)
class CodebookRow:
    """`source_column` is given where the source called the column otherwise."""

    file: str
    column: str
    source_column: str
    role: str
    type: str
    unit: str
    description: str
    labels: str
    treatment: str


def codebook(written: Written, about: About) -> pl.DataFrame:
    treatments = {fate.column: fate.in_full for fate in about.fates}
    kinds = {
        (file.pattern, field): file for file in written.files for field in (*file.fields, *file.variables)
    }
    entries = [_entry(file, field, written, treatments) for (_, field), file in kinds.items()]
    frame = pl.DataFrame([asdict(entry) for entry in dict.fromkeys(entries)])
    return frame.select(pl.all().replace("", None))


def _entry(file: File, field: Field, written: Written, treatments: dict[str, str]) -> CodebookRow:
    column = written.source.account.column(field.name) if field.role != "signal" else None
    renamed = column is not None and column.header != field.header
    unit, description = describe(field, written.source)
    return CodebookRow(
        file=file.pattern,
        column=field.header,
        source_column=column.header if column and renamed and file.source is None else "",
        role="" if field.role == "derived" else field.role,
        type=field.type,
        unit=unit,
        description=description,
        labels=_labels(field, written),
        treatment="replaced by a pseudonym" if field.role == "person" else treatments.get(field.name, ""),
    )


def _labels(field: Field, written: Written) -> str:
    """The labels of the values that the release holds. Those of withheld values would give them away."""
    column = written.source.account.column(field.name)
    values = written.values(field.name)
    if column is None or values is None or not column.stated.labels:
        return ""
    held = set(values.drop_nulls().unique().cast(pl.String).str.strip_suffix(".0"))
    return spell_labels(tuple(pair for pair in column.stated.labels if pair[0] in held))
