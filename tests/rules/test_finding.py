import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wearaudit.data.panel import Column
from wearaudit.rules import Rows, find_rules, restore
from wearaudit.rules.grids import Domain, grid_step

COUNT = 800
DAY = 19_737 + np.tile(np.arange(40), 20)


def rows_of(**columns):
    values = np.column_stack(list(columns.values())).astype(float)
    described = tuple(
        Column(name, decimals=2 * bool((np.nan_to_num(column) % 1).any()), binary=set(column) <= {0, 1})
        for name, column in zip(columns, values.T, strict=True)
    )
    return Rows(np.arange(COUNT) // 40, DAY, values, described)


def told(rows):
    names = [column.name for column in rows.columns]
    return {rule.describe(names): rule for rule in find_rules(rows) if rule.evident}


@pytest.fixture
def parts():
    rng = np.random.default_rng(0)
    return rng.integers(100, 500, COUNT), rng.integers(100, 400, COUNT), rng.random(COUNT)


@pytest.mark.parametrize(
    ("derive", "words"),
    [
        (lambda a, b, luck: a + b, "c is the sum of b and a"),
        (lambda a, b, luck: 1440 - a - b, "c, b and a add up to a fixed total"),
        (lambda a, b, luck: (a * 1.609).round(2), "c is worked out from a"),
        (lambda a, b, luck: (100 * a / b).round(), "c is a ratio of a and b"),
        (lambda a, b, luck: (a * luck).round(), "c is never above a"),
        (
            lambda a, b, luck: np.where(luck < 0.5, 1440 - a - b, 500 * luck // 1),
            "c, a and b add up to at most a fixed total",
        ),
        (lambda a, b, luck: a >= 400, "c follows from a"),
        (lambda a, b, luck: np.digitize(a, [200, 350]), "c follows from a"),
        (lambda a, b, luck: a > b, "c follows from comparing a with b"),
        (lambda a, b, luck: (DAY + 3) % 7 >= 5, "c follows from the weekday"),
    ],
)
def test_a_rule_is_found_despite_a_slip_and_is_broken_by_shuffling(parts, derive, words):
    a, b, luck = parts
    c = derive(a, b, luck).astype(float)
    c[5] = c.max() if c[5] < c.max() else c.min()
    rule = told(rows_of(a=a, b=b, c=c))[words]
    assert rule.broken(rows_of(a=a, b=b, c=c)).sum() <= 1
    shuffled = rows_of(a=a, b=b, c=np.random.default_rng(1).permutation(c))
    assert rule.broken(shuffled).mean() > 0.05
    domains = [
        Domain(column.min(), column.max(), 10.0**-kind.decimals)
        for column, kind in zip(shuffled.values.T, shuffled.columns, strict=True)
    ]
    restore(shuffled, [rule], domains)
    assert rule.broken(shuffled).mean() < 0.01


def test_zeros_and_gaps_that_go_together(parts):
    a, b, luck = parts
    gap = np.where(luck < 0.2, np.nan, 1)
    found = told(rows_of(a=a * (luck >= 0.2), b=b * gap, c=luck.round(2) * gap))
    assert {"b and c are missing together", "where b is missing, a is zero"} <= set(found)


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_columns_have_no_rules(seed):
    rng = np.random.default_rng(seed)
    numbers = {
        f"n{j}": rng.poisson(2, COUNT) * np.where(rng.random(COUNT) < 0.1, np.nan, 1) for j in range(6)
    }
    assert not told(rows_of(**numbers, **{f"f{j}": rng.random(COUNT) < 0.05 for j in range(6)}))


def test_what_four_people_alone_show_is_no_rule(parts):
    a, b, _ = parts
    assert not told(rows_of(a=a, b=b, c=np.where(np.arange(COUNT) < 160, a + b, np.nan)))


@given(st.sampled_from([(1, 0), (5, 0), (60_000, 0), (0.25, 2), (0.1, 1)]), st.integers(0, 99))
def test_a_grid_is_found_and_kept(grid, seed):
    step, decimals = grid
    rng = np.random.default_rng(seed)
    values = (rng.integers(0, 50, 300) * step).round(decimals)
    values[0] += 10.0**-decimals
    assert grid_step(values, decimals) == step
    domain, wanted = Domain(0, 50 * step, step), rng.uniform(0, 50 * step, 20)
    assert (domain.at_most(wanted) <= wanted).all()
    assert domain.at_least(wanted) - domain.at_most(wanted) == pytest.approx(step)
