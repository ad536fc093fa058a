from datetime import datetime, timedelta

import pytest

from wearaudit.data.errors import InputError


def table(seconds, person="a"):
    start = datetime(2024, 1, 1)
    return "id,time,steps,hr\n" + "".join(
        f"{person},{start + timedelta(seconds=s)},1,{60 + i}\n" for i, s in enumerate(seconds)
    )


@pytest.mark.parametrize(
    ("seconds", "step"),
    [
        (range(0, 36_000, 3_600), 3_600),
        (range(420, 9_000, 900), 900),
        ([0, 60, 120, 600, 660, 4_020], 60),
        ([0, 299, 601, 900, 1_202], 300),
        ([i * 86_400 + 25_000 + i * i * 97 for i in range(9)], 86_400),
        ([day * 86_400 + hour * 3_600 for day in range(5) for hour in (9, 13, 20)], 86_400),
    ],
)
def test_the_step_is_found(study, seconds, step):
    (found,) = study(table(seconds)).tables
    assert found.step == step
    assert (found.frame["time"].dt.epoch("s") % step == 0).all()
    assert found.frame["steps"].sum() == len(seconds)


def test_seconds_become_minutes(rows):
    assert rows(table([0, 20, 40, 60])) == [("a", "2024-01-01", 3, 61), ("a", "2024-01-01 00:01", 1, 63)]


def test_files_of_one_header_may_differ_in_step(study):
    contents = {"x.csv": table([0, 3_600, 7_200]), "y.csv": table([0, 86_400]), "z.csv": table([3_600], "b")}
    assert [(t.step, t.frame.height) for t in study(contents).tables] == [(86_400, 2), (3_600, 4)]


def test_an_hour_repeated_at_a_clock_change(rows):
    hours = ["01:00+02:00,1", "02:00+02:00,2", "02:00+01:00,3", "03:00+01:00,4"]
    found = rows("id,time,steps\n" + "".join(f"a,2023-10-29T{hour}\n" for hour in hours))
    assert [row[2] for row in found] == [1, 3, 4]


def test_a_questionnaire_keeps_all_its_answers(rows):
    text = "id,time,answer\na,2024-01-01 20:01,yes\na,2024-01-01 20:01,often\na,2024-01-02 20:05,no\n"
    assert [row[:3] for row in rows(text)] == [("a", "2024-01-01", "often | yes"), ("a", "2024-01-02", "no")]


def test_rows_that_cannot_be_one_record_are_refused(study):
    with pytest.raises(InputError, match='names the measure "variable"'):
        study("id,day,what,value\na,1,steps,900\na,1,hr,60\n")
    with pytest.raises(InputError, match="--person and --time"):
        study("id,day,slot,steps\n" + "".join(f"a,1,{i},{i}\n" for i in range(24)))
