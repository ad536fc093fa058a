"""Rows and tables with no date: REDCap's forms, totals, visits, and days within weeks."""

import pytest

from wearaudit.data.errors import InputError

DAYS = "".join(f"{p},2024-01-1{d},{100 * p + d},,\n" for p in (1, 2, 3) for d in range(5))
HEADER = "id,date,steps,age,email\n"


def test_undated_rows_are_searched_and_give_attributes(study, marked, lost):
    found = study(HEADER + "".join(f"{p},,,3{p},w{p}@example.org\n" for p in (1, 2, 3)) + DAYS)
    assert found.attributes.rows() == [("1", 31), ("2", 32), ("3", 33)]
    assert (marked(found, "example"), found.columns, lost(found)) == (
        {"email": "e-mail address"},
        ["steps"],
        "",
    )
    assert found.account.tables[0].rows == {"audited": 18}


def test_a_baseline_of_a_daily_measure_is_an_attribute(study, lost):
    found = study(HEADER + "".join(f"{p},,{p}000,,\n" for p in (1, 2, 3)) + DAYS)
    assert (found.attributes["steps_profile"].to_list(), lost(found)) == ([1000, 2000, 3000], "")


@pytest.mark.parametrize(
    ("row", "fate"),
    [
        ("Total,,3030,,", "harmless"),
        (",,3030,,", "harmless"),
        ("2,total,1010,,", "harmless"),
        ("id,date,steps,age,email", "harmless"),
        (",,,,checked on Monday", "harmless"),
        ("2,,777,,", "unseen"),
        (",2024-01-20,777,,", "unseen"),
    ],
)
def test_a_row_with_no_time_or_no_person(study, lost, row, fate):
    found = study(HEADER + DAYS + row + "\n")
    assert found.account.tables[0].rows == {"audited": 15, fate: 1}
    assert lost(found).endswith("line 17") == (fate == "unseen") == any(note.lost for note in found.notes)


def test_a_footer_is_searched(study, marked):
    assert marked(study(HEADER + DAYS + "exported by testy@example.org,,,,\n"), "testy") == {
        "id": "e-mail address"
    }


def test_redcap_with_several_forms(study, marked, lost):
    header = "rid,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance,"
    header += "last_name,consent_date,bmi,wear_date,steps,daily_complete,score\n"
    rows = []
    for p in (1, 2, 3):
        rows += [f"{p},base_arm_1,,,Quux{'abc'[p - 1]},2023-12-0{p},2{p},,,,"]
        rows += [f"{p},days_arm_1,daily,{d},,,,2024-01-1{d},{p}0{d},2," for d in (1, 2)]
        rows += [f"{p},days_arm_1,survey,{d},,,,,,,{p + d}" for d in (1, 2)]
    found = study(header + "\n".join(rows))
    assert (marked(found, "quux"), found.columns, lost(found)) == ({"last_name": "name"}, ["steps"], "")
    assert found.tables[0].frame["steps"].to_list() == [101, 102, 201, 202, 301, 302]
    assert found.attributes.row(0, named=True) == {
        "person": "1",
        "bmi": 21,
        "consent_date": "2023-12-01",
        "score (1)": 2,
        "score (2)": 3,
    }


@pytest.mark.parametrize("name", ["visit", "timepoint", "time"])
def test_visits_beside_days_give_attributes(study, lost, name):
    visits = f"id,{name},score,sex\n" + "".join(f"{p},T{v},{p * v},f\n" for p in (1, 2) for v in (1, 2))
    found = study({"daily.csv": HEADER + DAYS, "visits.csv": visits})
    assert found.attributes.columns == ["person", "score (T1)", "score (T2)", "sex"]
    assert (found.attributes.row(1), found.tables[0].frame.height, lost(found)) == (("2", 2, 4, "f"), 15, "")


def test_visits_alone_are_audited_in_their_order(rows):
    first = "id,visit,score\na,follow-up,4\na,week 10,3\na,Baseline,1\n"
    found = rows({"a.csv": first, "b.csv": "id,visit,mood\na,week 2,2\na,baseline,9\n"})
    assert [row[1:] for row in found] == [
        ("1970-01-02", 9, 1),
        ("1970-01-03", 2, None),
        ("1970-01-04", None, 3),
        ("1970-01-05", None, 4),
    ]


@pytest.mark.parametrize(("period", "labels"), [("week", (1, 2)), ("wave", ("pre", "post"))])
def test_days_that_start_again_are_counted_through(study, period, labels):
    cells = [(label, day) for label in labels for day in range(1, 8)]
    found = study(f"id,{period},day,steps\n" + "".join(f"a,{w},{d},{i}\n" for i, (w, d) in enumerate(cells)))
    frame = found.tables[0].frame
    assert (frame["time"].dt.epoch("d").to_list(), frame["steps"].to_list()) == (
        list(range(1, 15)),
        list(range(14)),
    )


def test_days_that_run_on_stay_as_they_are(rows):
    found = rows("id,week,day,steps\n" + "".join(f"a,{1 + d // 7},{d + 1},5\n" for d in range(14)))
    assert (found[-1][1], len(found)) == ("1970-01-15", 14)


def test_many_days_without_their_date_are_a_fault(study):
    with pytest.raises(InputError, match="has no time"):
        study(HEADER + DAYS + "1,,5,,\n" * 9)


def test_a_first_row_without_numbers_is_not_taken_for_units(study, marked):
    found = study("id,date,steps,surname\nZQ1,,,Quuxley\nZQ1,2024-01-30,5,\nZQ1,2024-01-31,6,\n")
    assert marked(found, "quuxley") == {"surname": "name"}
