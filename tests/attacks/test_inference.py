import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from wearaudit.attacks.inference import PENALTIES, ridge


@pytest.mark.parametrize(("rows", "columns", "signal"), [(30, 80, 1), (300, 20, 0.4), (60, 5, 0)])
def test_ridge_guesses_as_scikit_learn_does(rows, columns, signal):
    rng = np.random.default_rng(rows)
    classes = rng.integers(0, 3, rows + 200)
    points = (
        4 + rng.normal(size=(len(classes), columns)) + signal * rng.normal(size=(3, columns))[classes] / 2
    )
    scale = points[:rows].std(axis=0)
    model = RidgeCV(PENALTIES).fit(points[:rows] / scale, np.eye(3)[classes[:rows]])
    guesses = ridge(points[:rows], classes[:rows], points[rows:], seed=0)
    np.testing.assert_array_equal(guesses, model.predict(points[rows:] / scale).argmax(axis=1))
