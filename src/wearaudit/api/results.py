"""A command's results, together with the ways to show and store them."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import polars as pl

from wearaudit.api.frames import audit_frames, protection_frames, release_frames
from wearaudit.data.keywords import naming_keywords
from wearaudit.data.protection import ProtectionResults, VerificationResults
from wearaudit.data.reading_options import PathLike
from wearaudit.data.results import Results
from wearaudit.data.study import Note
from wearaudit.report import audit_words, files, protection_words, words


class _Shown:
    def to_json(self) -> str:
        """The text of results.json."""
        return files.to_json(cast(files.Stored, self))

    def to_html(self) -> str:
        """The text of report.html."""
        from wearaudit.report.html import render

        return render(cast(files.Stored, self))

    @naming_keywords()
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
    """What `audit` found. Its attributes are the fields of results.json, of which these are the main ones.

    Attributes:
        verdict: The `outcome`, which is "below", "inconclusive" or "exceeds", and the limit.
        scenarios: Each scenario's strongest attempt, by name, with its `rate` and interval.
        skipped: What has no figure, and why.
        leaks: What each column, pair or group of columns gives away by itself.
        identifiers: The direct identifiers that were found.
        notes: What was chosen, repaired and left out.
        per_person: Each person's risk, by id. It is never stored.
        screened: In which files samples were left out. It is never stored.

    Examples:
        >>> from wearaudit import audit, simulate
        >>> result = audit(simulate(10, 20), scenario="known-days")
        >>> result.frames["scenarios"].select("scenario", "outcome").rows()
        [('known-days', 'exceeds')]
    """

    per_person: pl.DataFrame | None = field(default=None, compare=False)
    screened: tuple[Note, ...] = field(default=(), compare=False)

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """The tables as polars frames.

        They are `scenarios`, `attempts`, `skipped`, `disclosures`, `identifiers`, `notes`, `linkage`, `leaks` and
        `curves`.
        """
        return audit_frames(self)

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
    """What `protect` did. Its attributes are the fields of its results.json: those of a `Verification`, and more.

    Attributes:
        released: Whether a release was written.
        within_limit: Whether it meets `max_risk`.
        chosen: The recipe that was written or, if none was, the best, with its `risk` and `loss`.
        frontier: Every recipe that was tried, after the unprotected data.
        fates: What became of each column.
        tables: The released tables as polars frames, by their paths within release/ without the suffix. They are
            never stored.

    Examples:
        >>> from wearaudit import protect, simulate
        >>> result = protect(simulate(8, 10), recipe={"step": [{"use": "remove-dates"}]}, dry_run=True)
        >>> result.released, result.frames["frontier"]["family"][0]
        (False, 'unprotected')
    """

    tables: dict[str, pl.DataFrame] = field(default_factory=dict, compare=False)

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """The tables as polars frames: those of a `Verification`, and `frontier`, `shortlist` and `fates`."""
        return protection_frames(self)

    def __repr__(self) -> str:
        return "\n".join([protection_words.headline(self), *self.chosen.steps, *self.offers])


@dataclass(frozen=True, kw_only=True, repr=False)
class Verification(VerificationResults, _Shown):
    """What `verify` found. Its attributes are the fields of its results.json, of which these are the main ones.

    Attributes:
        verdict: The `outcome`, which is "below", "inconclusive" or "exceeds", and the limit.
        scenarios: Each scenario's strongest attempt on the release, by name.
        before: The same for the original.
        utility: Which analyses still hold. It has the original's statistics, and is not for publication.
        checksums: SHA-256 of each released file.

    Examples:
        >>> from wearaudit import simulate, verify
        >>> study = simulate(8, 20)
        >>> verify(study, original=study).frames["analyses"]["sound"].all()
        True
    """

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """The tables as polars frames.

        They are `scenarios`, `attempts`, `skipped`, `disclosures`, `identifiers`, `notes`, `before`, `rare_values`,
        `analyses`, `failed_findings`, `lost_columns` and `coefficients`.
        """
        return release_frames(self)

    def __repr__(self) -> str:
        verdict = f"Verdict: {self.verdict.outcome}. {protection_words.headline(self)}"
        return "\n".join([*protection_words.findings(self), *protection_words.caveats(self), verdict])


def load(path: PathLike) -> Audit | Protection | Verification:
    """Open a results.json of this or any earlier version.

    Args:
        path: The file.

    Returns:
        The results of whichever command wrote it, without the attributes that are never stored.

    Raises:
        InputError: If it is no results.json, or a later version wrote it.

    Examples:
        >>> from tempfile import TemporaryDirectory
        >>> from wearaudit import audit, simulate
        >>> result = audit(simulate(10, 20), scenario="known-days")
        >>> with TemporaryDirectory() as folder:
        ...     _ = Path(folder, "results.json").write_text(result.to_json(), encoding="utf-8")
        ...     load(f"{folder}/results.json") == result
        True
    """
    stored = files.read_results(Path(path))
    if isinstance(stored, ProtectionResults):
        return Protection(**vars(stored))
    if isinstance(stored, VerificationResults):
        return Verification(**vars(stored))
    return Audit(**vars(stored))
