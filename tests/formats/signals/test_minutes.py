from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats.notes import Log
from wearaudit.formats.sheets.sheet import Sheet, SheetSource, positional, stack_alike
from wearaudit.formats.signals import minutes, signal_times

# Across midnight, at 8 Hz.
MOMENTS = [datetime(2024, 1, 30, 23, 58, 30, tzinfo=UTC) + timedelta(seconds=i / 8) for i in range(1_200)]
TRUTH = np.array([moment.timestamp() for moment in MOMENTS])


def seconds(**columns):
    sheet = Sheet(SheetSource(None), tuple(columns), positional(map(pl.Series, columns.values())))
    (stack,) = stack_alike([sheet])
    return signal_times.read_seconds(stack, 0, None, raw=True, log=Log()).values


def written(form):
    return [moment.strftime(form) for moment in MOMENTS]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f+01:00",
        "%m/%d/%Y %H:%M:%S.%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d %b %Y %H:%M:%S.%f",
    ],
)
def test_each_row_has_its_own_time_though_few_are_read_as_dates(form):
    stamps = [stamp.replace(".000000", "") for stamp in written(form)]
    assert minutes.find(pl.Series(stamps)).begins.sum() == 3
    np.testing.assert_array_equal(seconds(time=stamps), TRUTH)


def test_a_clock_alone_counts_on_after_midnight():
    np.testing.assert_array_equal(seconds(time=written("%H:%M:%S.%f")), TRUTH - TRUTH[0] + 86_310)


def test_a_date_in_another_column_may_change_within_a_minute():
    days, clocks = written("%Y-%m-%d"), written("%H:%M:%S.%f")
    np.testing.assert_array_equal(seconds(time=clocks, date=days), TRUTH)
    days[300] = "2024-01-29"
    assert seconds(time=clocks, date=days)[300] == TRUTH[300] - 86_400


def test_blank_rows_have_no_time_and_leave_their_neighbours_alone():
    stamps, truth = written("%m/%d/%Y %H:%M:%S.%f"), TRUTH.copy()
    stamps[300], stamps[500], truth[[300, 500]] = None, "NA", np.nan
    np.testing.assert_array_equal(seconds(time=stamps), truth)


@pytest.mark.parametrize("wrong", ["23:59:75.5", "23:59:-1", "23:59:ab", "23:59x07.5"])
def test_a_wrong_second_is_refused_with_its_row(wrong):
    stamps = written("%m/%d/%Y %H:%M:%S.%f")
    stamps[300] = f"01/30/2024 {wrong}"
    with pytest.raises(InputError, match=f"row 301: .*{wrong}"):
        seconds(time=stamps)


def test_rows_that_lack_the_first_ones_ending_keep_all_their_digits():
    stamps = written("%m/%d/%Y %H:%M:%S.%f")
    stamps = [stamp + "Z" if i < 200 else stamp.rstrip("0").rstrip(".") for i, stamp in enumerate(stamps)]
    np.testing.assert_array_equal(seconds(time=stamps), TRUTH)
