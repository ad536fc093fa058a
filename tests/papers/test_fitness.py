from datetime import date, timedelta

import numpy as np
import pytest

from wearaudit.attacks.votes import knn, vote
from wearaudit.data.errors import InputError
from wearaudit.data.study import Study
from wearaudit.formats import read
from wearaudit.papers.fitness import read_paper_days, reproduce_fitness
from wearaudit.papers.fitness_days import COLUMNS, paper_days
from wearaudit.samples.splits import halves


def write(path, people):
    rng = np.random.default_rng(0)
    rows = [
        f"p{p},{date(2024, 1, 1) + timedelta(day)},{rng.integers(2000, 9000)},{1500 + 300 * p + day % 3}"
        for p in range(people)
        for day in range(20)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["person,date,steps,calories", *rows]))
    return path


def test_each_path_is_one_data_set(tmp_path):
    paths, steps = [write(tmp_path / "a" / "days.csv", 4), write(tmp_path / "b" / "days.csv", 2)], {}
    result = reproduce_fitness(paths, trials=20, progress=lambda label, *count: steps.update({label: count}))
    assert [(data.name, data.people, data.days) for data in result.data_sets] == [
        ("days (1)", 4, 80),
        ("days (2)", 2, 40),
    ]
    assert list(steps.values()) == [(4, 4), (4, 4), (2, 2), (2, 2)]
    assert result.data_sets[0].figure2.methods["knn"][-1] == 1
    assert reproduce_fitness(str(paths[1]), trials=20).data_sets[0].figure2 == result.data_sets[1].figure2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "`trials` must be at least 1"),
        ({"min_days": 1}, "`min_days` must be at least 2"),
        ({"seed": -1}, "`seed`"),
        ({"jobs": 0}, "`jobs`"),
        ({"min_days": 21}, r"days\.csv: .*Lower `min_days`"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        reproduce_fitness([write(tmp_path / "days.csv", 3)], **options)


def test_no_path_is_an_error():
    with pytest.raises(InputError, match="No data set"):
        reproduce_fitness([])


def knn_rate(days):
    split = halves(days.samples)
    votes = knn(split.release)(split.known.values)
    return vote(np.add.reduceat(votes, split.known.bounds[:-1])).diagonal().mean()


@pytest.mark.parametrize(
    ("name", "people", "rate"), [("furberg", 33, 0.64), ("pmdata", 16, 0.78), ("lifesnaps", 66, 0.27)]
)
def test_knn_on_the_public_daily_tables(public, name, people, rate):
    days = paper_days(Study(read([public / name], columns=COLUMNS).tables[:1]), min_days=20)
    assert days.samples.people == people
    assert knn_rate(days) == pytest.approx(rate, abs=0.02)


def test_the_papers_cohorts(public):
    assert read_paper_days(public / "furberg").samples.people == 29
    (pmdata,) = reproduce_fitness([public / "pmdata"], trials=90, min_days=140).data_sets
    assert pmdata.people == 9
    assert pmdata.figure2.methods["knn"][-1] == pytest.approx(8 / 9, abs=1e-6)


@pytest.mark.parametrize(("cores", "jobs"), [(64, 8), (2, 2), (None, 1)])
def test_all_cores_are_used_up_to_eight(cores, jobs, tmp_path, monkeypatch):
    asked = set()

    def run_all(label, tasks, threads, progress):
        asked.add(threads)
        return [task() for task in tasks]

    monkeypatch.setattr("os.cpu_count", lambda: cores)
    monkeypatch.setattr("wearaudit.papers.fitness_trials.run_all", run_all)
    reproduce_fitness(write(tmp_path / "days.csv", 3), trials=3)
    assert asked == {jobs}
