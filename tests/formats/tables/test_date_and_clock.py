from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wearaudit.formats.tables import date_and_clock, dates, iso_times

MOMENTS = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1))
ISO = ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S.5+01:00"]
OTHERS = [
    "%Y-%m-%dT%H:%M:%S-04:00",
    "%Y-%m-%d %H:%M:%S PM",
    "%Y-%m-%d %H:%M:%S5",
    "%Y-%m-%d %H:%M:%S.5e9",
    "1850-%m-%dT%H:%M:%S",
    "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%y 7:%M %p",
    "%d.%m.%Y, %H:%M",
    "%d févr. %Y %H:%M",
    "%d%b%Y:%H:%M:%S",
    "%a %b %d %H:%M:%S %Y",
    "%Y%m%d %H:%M:%S",
    "%d/%m/%y7:%M",
    "%Y-%m-%d 24:00",
    "%Y-%m-%d 25:00",
    "%Y-%m-%d",
    "Total: 5",
]


def columns(forms):
    cell = st.builds(datetime.strftime, MOMENTS, st.sampled_from(forms))
    return st.lists(cell | st.none(), min_size=1, max_size=5).map(
        lambda cells: pl.Series(cells, dtype=pl.String)
    )


@settings(max_examples=200, derandomize=True, deadline=None)
@given(columns(ISO + OTHERS))
def test_the_parts_add_up_to_what_each_whole_cell_says(column):
    whole, parted = dates.readings(column), date_and_clock.split(column)
    days = dates.readings(parted.values)
    clock = 0 if parted.clock is None else pl.Series(parted.clock)
    for order in dates.ORDERS:
        assert (days[order].gather(parted.codes) + clock).to_list() == whole[order].to_list()
    assert (parted.zoned or days["zone"].any()) == whole["zone"].any()


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(ISO + OTHERS[:5]), min_size=1, max_size=2).flatmap(columns))
def test_iso_times_are_what_the_general_rules_read(column):
    if iso := iso_times.read(column):
        assert iso.instants.to_list() == dates.readings(column)["ymd"].to_list()
        assert iso.instants.count() == column.count()


@pytest.mark.parametrize("fraction", ["", ".25"])
def test_each_row_keeps_its_offset(fraction):
    iso = iso_times.read(
        pl.Series([f"1970-01-01T00:01:00{fraction}+01:00", None, "1970-01-01T00:02:00-04:00"])
    )
    assert iso.instants.to_list() == [60_250_000 if fraction else 60_000_000, None, 120_000_000]
    assert iso.zones.gather(iso.zone).to_list() == ["+01:00", "", "-04:00"]
