import json

import numpy as np
import pytest

from wearaudit.data.errors import InputError
from wearaudit.data.simulate_signals import simulate_signals
from wearaudit.papers import physiogait, physiogait_cohorts
from wearaudit.papers.physiogait import reproduce_physiogait
from wearaudit.papers.physiogait_cohorts import read_pools
from wearaudit.papers.physiogait_report import physiogait_summary, write_physiogait
from wearaudit.papers.physiogait_results import TrainingSize
from wearaudit.papers.physiogait_tables import cell_plans
from wearaudit.papers.physiogait_trials import Embedded, RunResult, pair_accuracy, prepare


@pytest.fixture
def paths(monkeypatch, tmp_path):
    """Two data sets with the same ids. Only the second has other days."""
    studies = {"once": simulate_signals(3, 1, sessions=1), "twice": simulate_signals(3, 1, seed=1)}
    monkeypatch.setattr(physiogait_cohorts, "read", lambda given: studies[given[0].name])
    return [tmp_path / name for name in studies]


@pytest.fixture
def made(monkeypatch):
    """Replace training by a record of the runs that were asked for."""
    runs = []

    def measure(model, episodes, trial):
        runs.append((model, episodes, trial.seed))
        return RunResult(len(trial.training(episodes)), 0.0, 0.6 + trial.seed / 10, 0.3, 0.9)

    monkeypatch.setattr(physiogait, "measure", measure)
    monkeypatch.setattr(physiogait, "require_torch", lambda: None)
    return runs


def test_cohorts_use_up_one_data_set_first_and_keep_namesakes_apart(paths):
    (pool,), simulated = read_pools(paths, 1, None)
    assert simulated
    assert len(set(pool.track.ids)) == 6
    assert pool.sources(4, "halves") == {"once": 3, "twice": 1}
    assert pool.sources(3, "days") == {"twice": 3}
    assert pool.split(6, "days", 0).known.counts.astype(bool).tolist() == [False] * 3 + [True] * 3


def test_training_episodes_are_counted_in_total_or_per_person(paths):
    trial = prepare(read_pools(paths, 1, None)[0][0].split(6, "random", 0), 0)
    assert sorted(trial.training(TrainingSize(20)).counts) == [3, 3, 3, 3, 4, 4]
    assert trial.training(TrainingSize(5, per_person=True)).counts.tolist() == [5] * 6
    assert trial.training(TrainingSize(2)).counts.tolist() == [1] * 6


def test_pair_accuracy_takes_its_threshold_from_the_release():
    def at(degrees, person, gesture):
        angles = np.radians(degrees)
        return Embedded(
            np.column_stack([np.cos(angles), np.sin(angles)]), np.array(person), np.array(gesture)
        )

    gallery, calibration = at([0, 90, 0], [0, 1, 1], [0, 0, 1]), at([0], [0], [0])
    # The threshold is a cosine of 0.5. At 40° both people pass it, and the last probe has no dissimilar pair.
    assert pair_accuracy(gallery, calibration, at([10, 40, 0], [0, 0, 1], [0, 0, 1])) == pytest.approx(0.75)
    assert pair_accuracy(gallery, calibration, at([90], [0], [0])) == pytest.approx(0)
    assert pair_accuracy(gallery, calibration, at([0], [0], [2])) is None


def test_cells_share_runs_and_an_interrupted_reproduction_resumes(paths, made, tmp_path):
    options = {"out": tmp_path / "out", "cohorts": [3], "split": "halves", "seeds": 2}
    result = reproduce_physiogait(paths, **options)
    assert len(result.cells) == len(list(cell_plans())) == 16 + 27 + 18 + 25
    assert len(made) == len(set(made)) == 2 * 74
    assert (result.cells[0].pairs.mean, result.cells[0].pairs.deviation) == pytest.approx((0.65, 0.005**0.5))

    lost, cut_short, *_ = (tmp_path / "out" / "runs").iterdir()
    lost.unlink()
    cut_short.write_text('{"trai')
    made.clear()
    assert reproduce_physiogait(paths, **options) == result
    assert len(made) == 2
    for given, steps in ((paths, 7), (paths[1], None)):
        made.clear()
        reproduce_physiogait(given, tables="table1", steps=steps, **options)
        assert len(made) == 2 * 16


def test_the_report_shows_what_was_measured_and_what_could_not_be(paths, made, tmp_path):
    result = reproduce_physiogait(paths[0], out=tmp_path, seeds=2, cohorts=[2, 63], split="random,days")
    tables, numbers, figure = write_physiogait(result, tmp_path)
    assert "| 3 people | random | 65±7 / 30±0 |" in tables.read_text(encoding="utf-8")
    assert json.loads(numbers.read_bytes())["cells"][0]["pooled"]["mean"] == 0.9
    assert figure.read_bytes().startswith(b"\x89PNG")
    for text in ("No days split of 3 people", "Only 3 people", "simulated", "Table III"):
        assert text in physiogait_summary(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "`seeds`"),
        ({"cohorts": [1]}, "`cohorts`"),
        ({"tables": "table9"}, "`tables`"),
        ({"split": "holdout"}, "`split`"),
        ({"steps": 0}, "`steps`"),
    ],
)
def test_bad_options_are_named(paths, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        reproduce_physiogait(paths, out=tmp_path, **options)


def test_a_daily_table_is_refused(made, tmp_path):
    (path := tmp_path / "days.csv").write_text("person,date,steps\na,2024-01-01,5\nb,2024-01-01,6\n")
    with pytest.raises(InputError, match="neither raw signals"):
        reproduce_physiogait(path, out=tmp_path)


def test_table_three_on_everion(public, tmp_path):
    pytest.importorskip("torch")
    result = reproduce_physiogait(
        public / "everion", out=tmp_path, tables="table3", split="days", seeds=1, steps=2
    )
    cells = {cell.column: cell for cell in result.cells}
    assert result.cohorts[0].sources == {"everion": 24}
    assert [name for name, cell in cells.items() if cell.reason] == ["B3", "B4"]
    assert 0 < cells["P4"].identified.mean < cells["P4"].pairs.mean < 1
