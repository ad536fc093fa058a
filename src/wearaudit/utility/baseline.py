"""What analysts find in a study, worked out once, against which any number of releases are compared."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.data.utility import Utility
from wearaudit.parallel import Progress, Workers
from wearaudit.utility.checks.registry import Check
from wearaudit.utility.formulas import parse
from wearaudit.utility.losses import lost_columns
from wearaudit.utility.matching import ColumnNames, matched
from wearaudit.utility.minutes import SESSION
from wearaudit.utility.recordings import SUMMARIES, SignalBaseline
from wearaudit.utility.tables import KEPT_WEIGHT, TableBaseline


class Baseline:
    """The `original` study's estimates. Both it and each release must have their attributes separated.

    Columns in `keep`, in a formula or as the `label` count ten times the others. `label` is a column to predict or,
    for recordings, "session". Each of the `formulas` is a model such as "resting_hr ~ steps + gender". Any of them
    that does not suit the study raises an `InputError`. `jobs` and `progress` serve the summarising of recordings.
    `checks` of tables are made as well as wearaudit's own.
    """

    def __init__(
        self,
        original: Study,
        keep: Iterable[str] = (),
        label: str | None = None,
        formulas: Iterable[str] = (),
        seed: int = 0,
        *,
        jobs: Workers = 1,
        progress: Progress | None = None,
        checks: Sequence[Check] = (),
    ) -> None:
        self._attributes = replace(original, tables=())
        names = ColumnNames(original)
        signals = [*original.channels, *SUMMARIES] if original.recordings else []
        keep = list(keep)
        if unknown := [name for name in keep if name not in signals and not names.find(name)]:
            known = ", ".join(dict.fromkeys([*names.names, *signals]))
            raise InputError(f"--keep names {', '.join(unknown)}, but the columns are: {known}.")
        formulas = [formulas] if isinstance(formulas, str) else list(formulas)
        if formulas and not original.tables:
            raise InputError(
                "--analysis needs a study with tables. For signals, use --keep and --label session."
            )
        parsed = {formula.text: formula for formula in (parse(text, names) for text in formulas)}

        by_session = label is not None and label.casefold() == SESSION and bool(original.recordings)
        column = names.find(label) if label is not None and original.tables and not by_session else None
        if label is not None and not by_session and column is None:
            allowed = [*(names.names if original.tables else []), *([SESSION] if original.recordings else [])]
            raise InputError(f"--label must be one of {', '.join(allowed)}; got {label!r}.")

        self._tables = self._signals = None
        if original.tables:
            columns = list(dict.fromkeys(filter(None, map(names.find, keep))))
            self._tables = TableBaseline(original, columns, column, list(parsed.values()), seed, checks)
        if original.recordings:
            channels = [name for name in keep if name in signals]
            self._signals = SignalBaseline(original, channels, by_session, seed, jobs, progress)

    @property
    def people_checked(self) -> int:
        """How many people of each side the checks of tables take."""
        return len(self._tables.cohort.frames.ids) if self._tables else 0

    def compare(
        self, release: Study, key: pl.DataFrame | None = None, thorough: bool = True, share: float = 1.0
    ) -> Utility:
        """What holds in a release, however it was made. `key` has the columns of key.csv.

        Unless it is `thorough` there are no plots, and no formula or column's label is fitted. A release that was
        made from a random `share` of the people is not faulted for lacking the rest.
        """
        owners = {} if key is None else dict(key.select("pseudonym", "person").drop_nulls().iter_rows())
        tables = (
            self._tables.compare(release, owners, thorough=thorough, share=share)
            if self._tables
            else self._attributes_alone(release)
        )
        signals = (
            self._signals.compare(release, key, owners, thorough=thorough) if self._signals else Utility()
        )
        # Within an analysis of tables the columns are weighted already; an analysis of signals is of one channel.
        weights = [1.0] * len(tables.analyses) + [
            KEPT_WEIGHT if a.requested else 1.0 for a in signals.analyses
        ]
        both = _together(tables, signals)
        return replace(both, loss=float(np.average([a.loss for a in both.analyses], weights=weights)))

    def _attributes_alone(self, release: Study) -> Utility:
        """A study of recordings alone can still have attributes to lose."""
        lost = lost_columns(self._attributes, *matched(release, self._attributes))
        return Utility(lost_columns=tuple(lost))


def _together(tables: Utility, signals: Utility) -> Utility:
    clear = tables.clear_findings + signals.clear_findings
    kept = sum((part.findings_kept or 0) * part.clear_findings for part in (tables, signals))
    return replace(
        tables,
        analyses=tables.analyses + signals.analyses,
        findings_kept=kept / clear if clear else None,
        clear_findings=clear,
        failed_columns=tables.failed_columns + signals.failed_columns,
        failed_findings=tables.failed_findings + signals.failed_findings,
        lost_columns=tables.lost_columns + signals.lost_columns,
        unchecked=tables.unchecked + signals.unchecked,
        plots=replace(tables.plots, distributions=tables.plots.distributions + signals.plots.distributions),
    )
