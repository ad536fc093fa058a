"""The records of a result as a polars frame."""

from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import polars as pl

_SCALARS: dict[object, pl.DataType] = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
}


def frame_of(kind: type, records: Iterable[object], **labels: Iterable[str]) -> pl.DataFrame:
    """A row for each record of this dataclass, after any columns of `labels`. With no rows it still has its columns.

    A record within a record is spread over columns such as `original_low`. Lists of records are left out.
    """
    rows = list(records)
    named = [pl.Series(name, list(texts), pl.String) for name, texts in labels.items()]
    return pl.DataFrame([*named, *_columns(kind, rows, "")])


def _columns(kind: type, rows: list[object], prefix: str) -> Iterator[pl.Series]:
    for name, hint in get_type_hints(kind).items():
        values = [None if row is None else getattr(row, name) for row in rows]
        held = _without_none(hint)
        if isinstance(held, type) and is_dataclass(held):
            yield from _columns(held, values, f"{prefix}{name}_")
        elif get_origin(held) is Literal:
            yield pl.Series(prefix + name, values, pl.String)
        elif held in _SCALARS:
            yield pl.Series(prefix + name, values, _SCALARS[held])
        elif get_origin(held) is tuple and set(get_args(held)) <= {*_SCALARS, ...}:
            item = pl.Float64() if float in get_args(held) else _SCALARS[get_args(held)[0]]
            lists = [
                None if value is None else pl.Series(value, dtype=item, strict=False) for value in values
            ]
            yield pl.Series(prefix + name, lists, pl.List(item))


def _without_none(hint: object) -> object:
    if get_origin(hint) not in (Union, UnionType):
        return hint
    return next(option for option in get_args(hint) if option is not NoneType)
