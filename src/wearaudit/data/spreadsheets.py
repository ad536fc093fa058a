"""CSV that is safe to open in a spreadsheet."""

import polars as pl

# Text that begins with apostrophes gets one more, so that the escape can always be undone.
_FORMULA = r"^'*[=+\-@\t\r]"
_NUMBER = r"^[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?$"


def escape(text: pl.Expr) -> pl.Expr:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. A signed number is no formula."""
    dangerous = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(dangerous).then(text.str.replace("^", "'")).otherwise(text)


def unescape(text: pl.Expr) -> pl.Expr:
    """Text as it was before `escape`."""
    return pl.when(text.str.contains(_FORMULA)).then(text.str.strip_prefix("'")).otherwise(text)


def safe_headers(headers: list[str]) -> list[str]:
    return pl.select(escape(pl.lit(pl.Series(headers, dtype=pl.String)))).to_series().to_list()


def safe_csv(frame: pl.DataFrame) -> str:
    """The frame as CSV, with its cells and headings escaped."""
    safe = frame.with_columns(escape(pl.col(pl.String)))
    safe.columns = safe_headers(frame.columns)
    return safe.write_csv(datetime_format="%Y-%m-%d %H:%M:%S")
