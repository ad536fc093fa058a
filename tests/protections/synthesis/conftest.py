import numpy as np
import pandas as pd
import pytest

from wearaudit.data.panel import Column, Panel
from wearaudit.protections.redraw import Redraw

MONDAY = 19_737  # 15 January 2024


def _encoded(frame):
    values, columns = [], []
    for name, series in frame.items():
        if pd.api.types.is_numeric_dtype(series):
            numbers = series.to_numpy(float)
            known = numbers[~np.isnan(numbers)]
            decimals = 0 if (known % 1 == 0).all() else 3
            binary = bool(np.isin(known, (0, 1)).all())
            values.append(numbers)
            columns.append(Column(name, (), decimals, signed=bool((known < 0).any()), binary=binary))
        else:
            codes, levels = pd.factorize(series, sort=True)
            values.append(np.where(codes < 0, np.nan, codes))
            columns.append(Column(name, tuple(levels)))
    return np.reshape(values, (len(columns), len(frame))).T, tuple(columns)


def _decoded(values, columns):
    return {
        column.name: pd.Series(values[:, j]).map(dict(enumerate(column.levels)))
        if column.levels
        else values[:, j]
        for j, column in enumerate(columns)
    }


class Kit:
    """Studies as pandas frames with `person` and `day`, so that the tests work out their answers on their own."""

    @staticmethod
    def days(people, days):
        return pd.DataFrame(
            {"person": np.arange(people).repeat(days), "day": MONDAY + np.tile(np.arange(days), people)}
        )

    @staticmethod
    def panel(frame, attributes=(), **options):
        record = pd.factorize(frame["person"])[0]
        people = record.max() + 1
        values, columns = _encoded(frame.drop(columns=["person", "day", *attributes]))
        traits, described = _encoded(frame.groupby(record)[list(attributes)].first())
        zeros = np.zeros(people, int)
        day = frame["day"].to_numpy()
        return Panel(
            record, day, values, columns, np.arange(people), traits, described, zeros, zeros * 1.0, **options
        )

    @staticmethod
    def frame(panel):
        daily = _decoded(panel.values, panel.columns)
        fixed = _decoded(panel.traits[panel.record], panel.attributes)
        return pd.DataFrame({"person": panel.record, "day": panel.day, **daily, **fixed})

    def redraw(self, frame, attributes=(), seed=0, **options):
        """The release as a frame, and as a panel."""
        panel = Redraw(**options).apply(self.panel(frame, attributes), np.random.default_rng(seed))
        return self.frame(panel), panel


@pytest.fixture(scope="session")
def kit():
    return Kit()
