"""A command's results, together with the ways to show and store them."""

import html
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import polars as pl

from wearaudit.data.protection import ProtectionResults, VerificationResults
from wearaudit.data.results import Results
from wearaudit.data.study import Note
from wearaudit.report import audit_words, files, protection_words, words

PathLike = str | os.PathLike[str]


class _Shown:
    def to_json(self) -> str:
        """The text of results.json."""
        return files.to_json(cast(files.Stored, self))

    def to_html(self) -> str:
        """The text of report.html."""
        from wearaudit.report.html import render

        return render(cast(files.Stored, self))

    def save(self, out: PathLike) -> Path:
        """Write report.html and results.json into the folder `out`, and return the report's path."""
        return files.write_report(cast(files.Stored, self), Path(out))

    def _repr_html_(self) -> str:
        """In a frame, so that the report's styles leave a notebook alone."""
        style = "width:100%;height:900px;border:0"
        return (
            f'<iframe title="Report" sandbox srcdoc="{html.escape(self.to_html())}" style="{style}"></iframe>'
        )


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Results, _Shown):
    """An audit's results. The attributes are the fields of results.json, and two that are never stored.

    `per_person` is each person's risk, by id. `screened` says in which files samples were left out.
    """

    per_person: pl.DataFrame | None = field(default=None, compare=False)
    screened: tuple[Note, ...] = field(default=(), compare=False)

    def __repr__(self) -> str:
        label = "Simulated data: " if self.data.simulated else ""
        lines = [f"{label}{words.holds(self)}"]
        lines += [
            f"{name}: {audit_words.sentence(name, scenario)}" for name, scenario in self.scenarios.items()
        ]
        verdict = f"Verdict: {self.verdict.outcome}. {audit_words.headline(self)}"
        return "\n".join([*lines, *audit_words.caveats(self), verdict])


@dataclass(frozen=True, kw_only=True, repr=False)
class Protection(ProtectionResults, _Shown):
    """What `protect` did. The attributes are the fields of its results.json, and one that is never stored.

    `tables` are the released tables as polars frames, by their paths within release/ without the suffix.
    """

    tables: dict[str, pl.DataFrame] = field(default_factory=dict, compare=False)

    def __repr__(self) -> str:
        return "\n".join([protection_words.headline(self), *self.chosen.steps, *self.offers])


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(VerificationResults, _Shown):
    """What `verify` found. The attributes are the fields of its results.json."""

    def __repr__(self) -> str:
        verdict = f"Verdict: {self.verdict.outcome}. {protection_words.headline(self)}"
        return "\n".join([*protection_words.findings(self), *protection_words.caveats(self), verdict])


def load(path: PathLike) -> Audit | Protection | Verification:
    """Open a stored results.json."""
    stored = files.read_results(Path(path))
    if isinstance(stored, ProtectionResults):
        return Protection(**vars(stored))
    if isinstance(stored, VerificationResults):
        return Verification(**vars(stored))
    return Audit(**vars(stored))
