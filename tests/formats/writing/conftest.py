from dataclasses import replace

import polars as pl
import pytest

from wearaudit.data.study import Study, Table


@pytest.fixture(scope="session")
def under_pseudonyms():
    """A study with made-up ids, whose order is the reverse of the real ones', and its key."""

    def build(study, days=0):
        letters = "BCDFGHJKLMNPQRSTVWXZ"
        names = {
            person: f"QQQQQQQQ{letters[n // 20]}{letters[n % 20]}"
            for n, person in enumerate(reversed(study.people))
        }

        def renamed(frame):
            return frame.with_columns(pl.col("person").replace_strict(names))

        def moved(table):
            frame = renamed(table.frame).with_columns(pl.col("time") + pl.duration(days=days))
            return Table(frame.sort("person", "time"), table.step)

        release = Study(
            tuple(map(moved, study.tables)),
            recordings=tuple(replace(one, person=names[one.person]) for one in study.recordings),
            attributes=None if study.attributes is None else renamed(study.attributes).sort("person"),
        )
        key = pl.DataFrame({"pseudonym": names.values(), "person": names.keys(), "days_moved": days})
        return release, key

    return build
