"""Parquet files."""

from collections.abc import Callable

import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.formats.sheets import frames
from wearaudit.formats.sheets.sheet import Sheet, SheetSource
from wearaudit.formats.storage import limits
from wearaudit.formats.storage.entries import FileEntry


def read(entry: FileEntry, is_label: Callable[[str], bool]) -> list[Sheet]:
    path = entry.path
    try:
        scan = pl.scan_parquet(entry.read() if entry.members else path, glob=False, hive_partitioning=False)
        limits.check_shape(str(path), scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path} is damaged or not a Parquet file. Export it again.") from error
    return [frames.from_columns(SheetSource(path), frame.columns, frame.get_columns())]
