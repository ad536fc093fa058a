"""Making releases of real records: each person's tables and recordings, under one pseudonym and one shift."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from wearaudit.data.errors import InputError
from wearaudit.data.protection import Fate
from wearaudit.data.recording import Recording, Signal
from wearaudit.data.release import Release
from wearaudit.data.samples import Track
from wearaudit.data.study import DAY, Study, Table
from wearaudit.protections.base import TableStep, system_random
from wearaudit.protections.signals import ResetClock, SignalStep
from wearaudit.protections.times import RotatePseudonyms, ShiftDates
from wearaudit.scenarios.pairing import Attacker
from wearaudit.workflows.protect.candidates import Asked, real_candidates
from wearaudit.workflows.protect.making import Made, Steps
from wearaudit.workflows.protect.signals import SignalMaker
from wearaudit.workflows.protect.tables import TableMaker
from wearaudit.workflows.protect.waves import EarlierWave


class RealMaker:
    """`everyone` holds every id with its values as given. Parts of the study, for rehearsals, come from `audited`.

    The two differ where the audit joins two ids as one person, or fills a day's gap from its hours.
    """

    def __init__(
        self,
        everyone: TableMaker,
        audited: TableMaker | None,
        signals: SignalMaker | None,
        asked: Asked,
        earlier: EarlierWave,
    ) -> None:
        self.everyone, self.audited, self.signals = everyone, audited, signals
        self.asked, self.earlier = asked, earlier

    def candidates(self, max_risk: float) -> dict[str, list[Steps]]:
        panel = self.everyone.panel
        channels = self.signals.channels if self.signals else []
        has_dates = panel.dated or self.signals is not None
        shifted = has_dates and not self.earlier.has_true_dates
        return real_candidates(panel, channels, self.asked, max_risk, shifted=shifted)

    def check(self, steps: Steps) -> None:
        if self.signals:
            self.signals.check(_for_signals(steps))
        else:
            self.everyone.check(steps)
        if any(isinstance(step, RotatePseudonyms) for step in steps) and (
            self.signals or self.earlier.pseudonyms
        ):
            raise InputError(
                "rotate-pseudonyms cannot go with --key or with recordings, which need one each."
            )
        shifts = any(isinstance(step, ShiftDates) for step in steps)
        if self.earlier.days_moved and shifts == self.earlier.has_true_dates:
            remedy = "moves no dates. Take out" if shifts else "moves dates. Add"
            raise InputError(f"The release that --key belongs to {remedy} the recipe's step shift-dates.")

    def make(self, steps: Steps, part: Track | None = None) -> Made:
        of_days = part is not None and not part.signals
        maker = self.audited if of_days and self.audited else self.everyone
        tables = maker.make(_for_tables(steps), part if of_days else None).release
        assert tables.key is not None
        key = self._rekeyed(tables.key, steps)
        if not tables.dated and not self.signals:
            key = key.with_columns(days_moved=0)
        study = _renamed(tables.study, key, moved=tables.dated)
        key = key.drop("drawn")
        if self.signals and not of_days:
            study, key = self._with_recordings(study, key, steps, part)
        return Made(Release(study, key, "real", tables.dated))

    def imitate(self, steps: Steps, part: Track) -> dict[Attacker, Study]:
        if not part.signals and self.audited:
            return self.audited.imitate(_for_tables(steps), part)
        assert self.signals is not None
        views = self.signals.imitate(_for_signals(steps), part)
        banded = self.everyone.imitate(_for_tables(steps), None).get("adapted")
        if banded is None or banded.attributes is None:
            return views
        adapted = views.get("adapted") or self.signals.under_true_ids((), part)
        return views | {"adapted": replace(adapted, attributes=banded.attributes)}

    def fates(self, release: Study, steps: Steps) -> Iterator[Fate]:
        yield from self.everyone.fates(release, steps)
        if self.signals:
            yield from self.signals.fates(release, steps)

    def _rekeyed(self, key: pl.DataFrame, steps: Steps) -> pl.DataFrame:
        """Each record's pseudonym and shift, which an earlier wave's override. `drawn` is what it was made under."""
        people = key["person"].unique(maintain_order=True).to_list()
        days = np.zeros(len(people), int)
        for step in steps:
            if isinstance(step, ShiftDates):
                days += step.draw(len(people), system_random())
        days_moved = dict(zip(people, days.tolist(), strict=True)) | self.earlier.days_moved
        earlier = pl.col("person").replace_strict(
            self.earlier.pseudonyms, default=None, return_dtype=pl.String
        )
        return key.select(
            pl.coalesce(earlier, "pseudonym").alias("pseudonym"),
            "person",
            days_moved=pl.col("person").replace_strict(days_moved, return_dtype=pl.Int64),
            drawn="pseudonym",
        )

    def _with_recordings(
        self, study: Study, key: pl.DataFrame, steps: Steps, part: Track | None
    ) -> tuple[Study, pl.DataFrame]:
        assert self.signals is not None
        made = self.signals.make(_for_signals(steps), part).release
        assert made.key is not None
        # A clock that was reset has no true date left to hide.
        is_reset = any(isinstance(step, ResetClock) for step in steps)
        seconds = pl.lit(0) if is_reset else pl.col("days_moved") * DAY
        both = made.key.rename({"pseudonym": "drawn"}).join(key, on="person").with_columns(later=seconds)
        new = {
            drawn: (name, later) for drawn, name, later in both.select("drawn", "pseudonym", "later").rows()
        }
        recordings = [_moved(one, *new[one.person]) for one in made.study.recordings if one.person in new]
        recordings.sort(key=lambda one: (one.person, one.start))
        study = replace(study, tables=() if part else study.tables, recordings=tuple(recordings))
        if study.attributes is not None:
            study = replace(study, attributes=study.attributes.filter(pl.col("person").is_in(study.people)))
        placed = both.select("pseudonym", "recording", pl.col("seconds_moved") + pl.col("later"))
        key = key.filter(pl.col("pseudonym").is_in(study.people))
        return study, key.join(placed, on="pseudonym", how="left", maintain_order="left_right")


def _for_tables(steps: Steps) -> Steps:
    """Dates are moved afterwards, so that recordings move with them."""
    return tuple(step for step in steps if isinstance(step, TableStep) and not isinstance(step, ShiftDates))


def _for_signals(steps: Steps) -> Steps:
    return tuple(step for step in steps if isinstance(step, SignalStep))


def _renamed(study: Study, key: pl.DataFrame, *, moved: bool) -> Study:
    """The tables under the key's pseudonyms and, if they are to be `moved`, by its shifts."""
    pseudonym = pl.col("person").replace_strict(key["drawn"], key["pseudonym"])
    attributes = None if study.attributes is None else study.attributes.with_columns(pseudonym).sort("person")
    days = key["days_moved"] if moved else key["days_moved"].clear(key.height).fill_null(0)
    frames = (shifted(table.frame, key["drawn"], days).with_columns(pseudonym) for table in study.tables)
    tables = (
        Table(frame.sort("person", maintain_order=True), table.step)
        for frame, table in zip(frames, study.tables, strict=True)
    )
    return Study(tuple(tables), attributes=attributes)


def shifted(frame: pl.DataFrame, people: pl.Series, days: pl.Series) -> pl.DataFrame:
    """A table's rows, each moved by its person's days."""
    return frame.with_columns(
        pl.col("time") + pl.duration(days=pl.col("person").replace_strict(people, days))
    )


def _moved(recording: Recording, pseudonym: str, seconds: float) -> Recording:
    return replace(
        recording,
        person=pseudonym,
        start=recording.start + seconds,
        tags=tuple(tag + seconds for tag in recording.tags),
        load=partial(_load_moved, recording, seconds),
    )


def _load_moved(recording: Recording, seconds: float) -> dict[str, Signal]:
    return {name: replace(signal, start=signal.start + seconds) for name, signal in recording.load().items()}
