from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.panel import Column, Panel
from wearaudit.protections.bands import Generalise


def generalised(step, **attributes):
    """Each attribute's values after the step, as labels or numbers, and None where missing."""
    columns, traits = [], []
    for name, values in attributes.items():
        levels = tuple(sorted({value for value in values if isinstance(value, str)}))
        columns.append(Column(name, levels))
        traits.append([np.nan if v is None else levels.index(v) if levels else v for v in values])
    everyone = np.arange(len(traits[0]))
    zeros = 0 * everyone
    panel = Panel(
        everyone,
        zeros,
        zeros[:, None],
        (Column("x"),),
        everyone,
        np.array(traits, float).T,
        columns,
        zeros,
        zeros,
    )
    after = step.apply(panel, np.random.default_rng(0))
    return {
        column.name: [None if np.isnan(v) else column.levels[int(v)] if column.levels else v for v in values]
        for column, values in zip(after.attributes, after.traits.T, strict=True)
    }


def test_ages_become_decades_with_open_ends_and_gaps_stay():
    found = generalised(Generalise(5, together=False), age=[*range(18, 72), None])["age"]
    assert Counter(found) == {"<30": 12, "30-39": 10, "40-49": 10, "50-59": 10, "60+": 12, None: 1}
    assert (found[30 - 18], found[39 - 18], found[-1]) == ("30-39", "30-39", None)


def test_bands_of_fractions_say_where_they_end():
    found = generalised(Generalise(5, together=False), bmi=list(np.linspace(17.3, 36.1, 30)))["bmi"]
    assert list(dict.fromkeys(found)) == ["<20", "20 to <25", "25 to <30", "30+"]


def test_rare_categories_are_pooled_or_left_empty():
    sites = ["a"] * 6 + ["b"] * 5 + ["c"] * 3
    step = Generalise(5, together=False)
    assert Counter(generalised(step, site=sites)["site"]) == {"a": 6, "b": 5, None: 3}
    assert Counter(generalised(step, site=[*sites, "d", "e"])["site"]) == {"a": 6, "b": 5, "other": 5}


def test_what_is_common_or_asked_for_stays_as_it_is():
    arm, age = [1, 2] * 10, list(range(20, 40))
    assert generalised(Generalise(5, exact=("age",)), arm=arm, age=age) == {"arm": arm, "age": age}


def test_one_gap_does_not_cost_the_whole_column():
    found = generalised(Generalise(5), sex=["f", "m"] * 20 + [None])["sex"]
    assert Counter(found)[None] == 5


@given(st.data(), st.integers(2, 8), st.integers(8, 60))
def test_k_people_share_each_combination_and_each_band_holds_its_value(data, k, people):
    def column(values):
        return data.draw(st.lists(st.none() | values, min_size=people, max_size=people))

    weights, ages = column(st.floats(-50, 200, width=16)), column(st.integers(18, 90))
    found = generalised(Generalise(k), age=ages, weight=weights, sex=column(st.sampled_from("fmx")))
    assert min(Counter(zip(*found.values(), strict=True)).values(), default=k) >= k
    for age, band in zip(ages, found.get("age", ()), strict=False):
        if isinstance(band, str):
            low, _, high = band.replace("<", "0-").replace("+", "-999").partition("-")
            assert int(low) <= age <= int(high or low) - band.startswith("<")
        else:
            assert band is None or band == pytest.approx(age)
