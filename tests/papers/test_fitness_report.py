import json

import pytest

from wearaudit.data.errors import InputError
from wearaudit.data.study import Note
from wearaudit.papers.fitness_report import fitness_summary, write_fitness
from wearaudit.papers.fitness_results import (
    AbsenceCurves,
    FitnessDataSet,
    FitnessReproduction,
    LinkageCurves,
    OperatingPoint,
    ThresholdCurves,
)

RESULT = FitnessReproduction(
    (
        FitnessDataSet(
            name=r"cost $\nonsense$",
            simulated=True,
            people=2,
            left_out=1,
            days=1200,
            min_days=30,
            notes=(Note("chosen", "Days are sums."),),
            figure2=LinkageCurves((1, 2), {"knn": (1.0, 0.75), "kde": (1.0, 0.6)}, (1.0, 0.5)),
            figure3=ThresholdCurves(
                size=1,
                thresholds=(10.0, 12.5),
                given_in=(0.2, 0.6),
                given_out=(0.9, 0.7),
                inclusion=(0.0, 1.0),
                paper=OperatingPoint(10.0, 0.2, 0.9, (0.9, 0.2)),
                even=OperatingPoint(12.5, 0.6, 0.7, (0.7, 0.6)),
            ),
            figure4=AbsenceCurves((1,), (0.55,), (0.65,), (0.5,), (0.5,)),
        ),
    ),
    trials=1000,
    seed=0,
)


def test_three_pictures_and_the_numbers_are_written_whatever_the_name(tmp_path):
    *pictures, numbers = write_fitness(RESULT, tmp_path / "new" / "out")
    assert [path.name for path in pictures] == ["figure2.png", "figure3.png", "figure4.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in pictures)
    assert json.loads(numbers.read_text())["data_sets"][0]["figure2"]["methods"]["knn"] == [1, 0.75]


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="another --out"):
        write_fitness(RESULT, tmp_path / "out")


def test_the_summary():
    assert fitness_summary(RESULT).splitlines()[:6] == [
        r"cost $\nonsense$ (simulated): 2 people, 1,200 days; 1 left out for having fewer than 30 days",
        "  Days are sums.",
        "  Named among all 2: knn 0.75, kde 0.60 (chance 0.50)",
        "  Success among 1 when the target may be absent:",
        "    threshold 10 (the paper's): 0.20 if in, 0.90 if out",
        "    threshold 12.5 (picked with hindsight): 0.60 if in, 0.70 if out",
    ]
