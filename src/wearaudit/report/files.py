"""Write a report's files. An earlier audit's or verification's are replaced whole, and any other is left alone."""

import dataclasses
import re
import tempfile
from pathlib import Path
from typing import get_args

import msgspec
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.outputs import check_parent, write_owner_only
from wearaudit.data.protection import ProtectionResults, VerificationResults
from wearaudit.data.results import SCHEMA, Results
from wearaudit.data.spreadsheets import safe_csv

Stored = Results | VerificationResults | ProtectionResults

SIGNATURES = {
    "report.html": rb'<meta name="generator" content="wearaudit">',
    "results.json": rb'\A\{\s*"schema": \d+,\s*"data": \{\s*"people"',
}


def pretty_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode() + "\n"


def to_json(results: Stored) -> str:
    """The stored fields alone, whatever a subclass adds."""
    layout = next(kind for kind in get_args(Stored) if isinstance(results, kind))
    return pretty_json({field.name: getattr(results, field.name) for field in dataclasses.fields(layout)})


def read_results(path: Path) -> Stored:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=dict)
        if stored.get("schema") != SCHEMA:
            raise InputError(
                f"{path} has schema {stored.get('schema')!r}; this wearaudit reads {SCHEMA}. Upgrade it."
            )
        if "frontier" in stored:
            return msgspec.convert(stored, ProtectionResults)
        if "before" in stored:
            return msgspec.convert(stored, VerificationResults)
        return msgspec.convert(stored, Results)
    except (OSError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is not an audit's results.json: {error}") from error


def check_folder(out: Path) -> None:
    """Refuse, before any work is done, a folder that cannot take a report without loss."""
    check_parent(out, "--out")
    if _holds_a_release_report(out):
        raise InputError(f"{out} holds the report of a release. Choose another folder with --out.")
    for name, signature in SIGNATURES.items():
        path = out / name
        if path.exists() and not (path.is_file() and re.search(signature, _start(path))):
            raise InputError(
                f"{path} exists and was not written by wearaudit. Choose another folder with --out."
            )


def write_report(results: Stored, out: Path) -> Path:
    from wearaudit.report.html import render

    check_folder(out)
    texts = {"results.json": to_json(results), "report.html": render(results)}
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as draft:
        for name, text in texts.items():
            Path(draft, name).write_text(text, encoding="utf-8")
        for name in texts:
            Path(draft, name).replace(out / name)
    return out / "report.html"


def check_new_file(path: Path) -> None:
    check_parent(path.parent, "--per-person")
    if path.exists():
        raise InputError(f"{path} exists. Give --per-person a new file's name.")


def write_per_person(risks: pl.DataFrame, path: Path) -> None:
    """A CSV file that only its owner can read, in which no id can act as a spreadsheet formula."""
    check_new_file(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_owner_only(path, safe_csv(risks.with_columns(pl.col(pl.Float64).round(3))))


def _holds_a_release_report(out: Path) -> bool:
    """Also once the release has been sent off, and the private part put away: the report is its only record."""
    results = out / "results.json"
    if results.is_file():
        return re.search(rb'\n  "released": true', results.read_bytes()) is not None
    return (out / "report.html").exists() and any((out / name).exists() for name in ("release", "private"))


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1_000)
