"""Each result's tables, as polars frames."""

from collections.abc import Mapping

import polars as pl

from wearaudit.data.frames import frame_of
from wearaudit.data.protection import Fate, Judgement, ProtectionResults, RareValues, Trial
from wearaudit.data.results import Attempt, Disclosure, Found, Leak, Point, Remark, Results, Scenario, Skipped
from wearaudit.data.utility import Analysis, Coefficient, FailedFinding, LostColumn, Utility

NamedFrames = dict[str, pl.DataFrame]


def audit_frames(results: Results) -> NamedFrames:
    points = [(curve, point) for curve in results.curves for point in curve.points]
    return _risk_frames(results) | {
        "linkage": frame_of(Attempt, results.linkage),
        "leaks": frame_of(Leak, results.leaks),
        "curves": frame_of(
            Point,
            [point for _, point in points],
            against=[curve.against for curve, _ in points],
            label=[curve.label for curve, _ in points],
        ),
    }


def release_frames(results: Judgement) -> NamedFrames:
    utility = results.utility or Utility()
    return _risk_frames(results) | {
        "before": frame_of(Scenario, results.before.values(), scenario=results.before),
        "rare_values": frame_of(RareValues, results.rare_values),
        "analyses": frame_of(Analysis, utility.analyses),
        "failed_findings": frame_of(FailedFinding, utility.failed_findings),
        "lost_columns": frame_of(LostColumn, utility.lost_columns),
        "coefficients": _grouped(Coefficient, "formula", {m.formula: m.coefficients for m in utility.models}),
    }


def protection_frames(results: ProtectionResults) -> NamedFrames:
    return release_frames(results) | {
        "frontier": frame_of(Trial, results.frontier),
        "shortlist": frame_of(Trial, results.shortlist),
        "fates": frame_of(Fate, results.fates),
    }


def _risk_frames(results: Results | Judgement) -> NamedFrames:
    scenarios = results.scenarios
    return {
        "scenarios": frame_of(Scenario, scenarios.values(), scenario=scenarios),
        "attempts": _grouped(Attempt, "scenario", {name: one.attempts for name, one in scenarios.items()}),
        "skipped": frame_of(Skipped, results.skipped),
        "disclosures": frame_of(Disclosure, results.disclosures),
        "identifiers": frame_of(Found, results.identifiers),
        "notes": frame_of(Remark, results.notes),
    }


def _grouped(kind: type, column: str, groups: Mapping[str, tuple[object, ...]]) -> pl.DataFrame:
    """The records of every group, with the group's name in the first `column`."""
    names = [name for name, records in groups.items() for _ in records]
    return frame_of(kind, [record for records in groups.values() for record in records], **{column: names})
