import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from wearaudit.attacks import cells, neighbours, products
from wearaudit.attacks.kdtree import KDTree


@pytest.mark.parametrize("columns", [1, 3, 12])
@given(seed=st.integers(0, 1000), size=st.integers(1, 40))
def test_every_nearest_point_of_a_grid_is_found(columns, seed, size):
    rng = np.random.default_rng(seed)
    points, queries = rng.integers(0, 4, (size, columns)), rng.integers(0, 5, (20, columns))
    exact = cdist(queries, points, "sqeuclidean")
    # Scaling turns exact ties into ties up to rounding.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(products, "POINT_BLOCK", 7)
        patch.setattr(products, "QUERY_BLOCK", 9)
        patch.setattr(products, "QUERIES", 13)
        patch.setattr(cells, "CELL_POINTS", 8)
        found = neighbours.nearest((points - 1.3) / 0.7)[0]((queries - 1.3) / 0.7)
    expected = np.nonzero(exact == exact.min(axis=1, keepdims=True))
    assert sorted(zip(*found, strict=True)) == sorted(zip(*expected, strict=True))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [1, 2, 9])
def test_a_deep_tree_finds_what_comparing_every_pair_does(columns, dtype):
    rng = np.random.default_rng(columns)
    points = np.unique(np.round(rng.lognormal(0, 1, (6_000, columns)) * 300 / columns**2), axis=0)
    queries = np.round(rng.lognormal(0, 1.2, (500, columns)) * 300 / columns**2)
    exact = cdist(queries, points, "sqeuclidean")
    found = KDTree(np.asfortranarray(points / 70, dtype))(queries / 70)
    expected = np.nonzero(exact == exact.min(axis=1, keepdims=True))
    assert len(expected[0]) > len(queries)  # so some are tied
    assert sorted(zip(*found, strict=True)) == sorted(zip(*expected, strict=True))


def test_a_lopsided_tree_grows_more_nodes():
    points = 1.5 ** np.arange(300.0)[:, None]
    asked, found = KDTree(points.copy())(points * 1.1)
    np.testing.assert_array_equal(found[np.argsort(asked)], np.arange(300))


@pytest.mark.parametrize("order", "CF")
def test_distinct_points_rebuild_the_input(order):
    points = np.random.default_rng(0).integers(0, 3, (200, 2)).astype(float)
    unique, rows, starts = neighbours.distinct(np.array(points, order=order))
    assert len(unique) == 9
    assert sorted(rows) == list(range(200))
    np.testing.assert_array_equal(unique.repeat(np.diff(starts), axis=0), points[rows])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("tree_rows", [1, 500])
def test_a_few_directions_rule_out_no_nearest_point(monkeypatch, dtype, tree_rows):
    monkeypatch.setattr(products, "SAMPLE", 1_000)
    monkeypatch.setattr(cells, "CELL_POINTS", 100)
    # With 1, a tree is tried first and moves the points.
    monkeypatch.setattr(neighbours, "TREE_ROWS", tree_rows)
    monkeypatch.setattr(neighbours, "HOPELESS_SHARE", 2)
    rng = np.random.default_rng(0)
    rows = np.round(rng.normal(size=(5_300, 5)) @ rng.normal(size=(5, 60)) / 3)
    rows[::50, 0] += 3_000  # far out, where single precision is coarse
    points, queries = np.unique(rows[:5_000], axis=0), rows[4_990:]
    search, _ = neighbours.nearest(np.asfortranarray(points / 4, dtype))
    assert search.directions.rotation.shape[1] < 60
    assert search.cost() < search.directions.cost  # so cells are passed over
    exact = cdist(queries, points, "sqeuclidean")
    expected = np.nonzero(exact == exact.min(axis=1, keepdims=True))
    assert len(expected[0]) > len(queries)  # so some are tied
    assert sorted(zip(*search(queries / 4), strict=True)) == sorted(zip(*expected, strict=True))


@given(seed=st.integers(0, 1000), size=st.integers(1, 600), levels=st.sampled_from([2, 5, 1_000]))
def test_the_nearest_point_of_another_owner_is_found_among_any_repeats(seed, size, levels):
    rng = np.random.default_rng(seed)
    points, queries = (np.float32(rng.integers(0, levels, (rows, 2)) / levels) for rows in (size, 30))
    owners, asking = rng.integers(0, 3, size), rng.integers(-1, 3, 30)
    exact = np.where(owners == asking[:, None], np.inf, cdist(queries, points))
    rows, apart = KDTree(points.copy(), owners).nearest_of_others(queries, asking)
    np.testing.assert_allclose(apart, exact.min(axis=1), atol=1e-5)
    found = np.isfinite(apart)
    np.testing.assert_allclose(exact[found, rows[found]], apart[found], atol=1e-5)
    assert (rows[~found] == -1).all()


def test_repeats_of_one_point_are_not_all_compared():
    tree = KDTree(np.float32([[0, 0], [9, 9]]).repeat(25_000, axis=0), np.arange(50_000))
    compared = tree._search(np.ones((10, 2), np.float32), owners=np.zeros(10, np.int32))[2]
    assert compared <= 10 * 64


@pytest.mark.parametrize(("most_cells", "expected"), [(2_048, 128), (4, 4)])
def test_no_point_of_a_cell_is_nearer_than_its_box(monkeypatch, most_cells, expected):
    monkeypatch.setattr(cells, "CELL_POINTS", 10)
    monkeypatch.setattr(cells, "MOST_CELLS", most_cells)
    rng = np.random.default_rng(0)
    points, queries = rng.integers(0, 9, (1_001, 3)).astype(float), rng.normal(4, 4, (50, 3))
    divided = cells.Cells(points.T, margin=1e-9)
    assert len(divided) == expected
    assert sorted(divided.order) == list(range(1_001))
    nearest = np.minimum.reduceat(cdist(points[divided.order], queries, "sqeuclidean"), divided.bounds[:-1])
    squares = divided.squares(queries.T)
    assert (squares <= nearest).all()
    assert squares.mean() > 0.5 * nearest.mean()


@pytest.mark.parametrize(("factors", "kind"), [(1, KDTree), (12, products.Products)])
def test_a_wide_table_gets_a_tree_where_its_columns_move_together(factors, kind):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40_000, factors)) @ rng.normal(size=(factors, 12))
    assert isinstance(neighbours.nearest(np.asfortranarray(points))[0], kind)
