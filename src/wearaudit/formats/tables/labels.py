"""Labels that people typed in several ways, such as "OK" and "ok.", become one."""

from collections.abc import Sequence

import polars as pl

from wearaudit.formats.notes import Log
from wearaudit.formats.tables import dates

# Not "+", "-" or "?", which tell A+ from A- and a doubtful answer from a sure one.
_ENDING = r"(\w)[.,;:!\u3002\s]+$"


def respellings(columns: Sequence[pl.Series], log: Log) -> dict[str, str]:
    """The commonest spelling for each of the others. `columns` hold one measure, from all of its tables."""
    cells = pl.concat([column.alias("label") for column in columns]).drop_nulls()
    labels = cells.unique()
    keys = _keys(labels)
    if keys.is_unique().all():
        return {}
    counted = pl.DataFrame([labels, keys.alias("key")]).join(cells.value_counts(), on="label")
    ranked = counted.sort("count", "label", descending=[True, False])
    pairs = ranked.select("label", usual=pl.col("label").first().over("key")).rows()
    respelled = {label: usual for label, usual in pairs if label != usual}
    text = "{n} spelling(s) of labels, with other letter case or final punctuation, became the usual one in {columns}."
    log.add("repaired", text, n=len(respelled), columns=[columns[0].name])
    return respelled


def _keys(labels: pl.Series) -> pl.Series:
    keys = dates.tidy(labels).str.replace(_ENDING, "$1").str.replace_all(r"\s+", " ")
    # In genotypes such as AA, Aa and aa, the letter case is the meaning.
    is_genotype = keys.str.contains("^[a-z]{2}$") & (keys.str.head(1) == keys.str.tail(1))
    return labels.zip_with(is_genotype, keys)
