"""Finish a draft: the release's papers, the report, a last search for identifiers, and the private part."""

import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl

from wearaudit import formats
from wearaudit.data.errors import InputError
from wearaudit.data.protection import ProtectionResults
from wearaudit.data.utility import Utility
from wearaudit.formats.writing import About, Written, checksums, write_paperwork, write_private
from wearaudit.protections.recipe import to_toml
from wearaudit.report import files, protection_words
from wearaudit.report.utility_words import as_in_source, for_recipient
from wearaudit.workflows.protect.making import Steps


def publish(
    draft: Path, results: ProtectionResults, written: Written, key: pl.DataFrame, steps: Steps
) -> ProtectionResults:
    """The results, with the checksums of what is published. Unless they say `released`, that is only the report."""
    if results.released:
        write_paperwork(written, _about(results))
        results = replace(results, checksums=checksums(written.folder))
        if leaks := formats.find_leaks(written.source, written.folder):
            raise InputError(
                "Nothing was written, since the release would show an id or identifier of the study. "
                f"{' '.join(leaks[:5])} Withhold that column with --drop, or correct it in the source."
            )
    else:
        shutil.rmtree(written.folder)
    files.write_report(results, draft)
    if results.released:
        write_private(draft / "private", key, to_toml(steps))
    return results


def _about(results: ProtectionResults) -> About:
    utility = results.utility or Utility()
    told = for_recipient(utility)
    context = results.context
    return About(
        synthetic=results.records_are == "synthetic",
        changes=protection_words.changes(results),
        holds=told.holds,
        fails=(*told.fails, *told.lost),
        shrunk=[as_in_source(line, utility.headers) for line in results.shrunk],
        findings=told.findings,
        absent=told.absent,
        fates=results.fates,
        title=context.title if context else None,
        licence=context.licence if context else None,
        citation=context.citation if context else None,
        recipient=context.recipient if context else None,
        open_access=results.within_limit
        and not results.personal
        and (context is None or context.access == "open"),
    )
