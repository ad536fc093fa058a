from datetime import datetime


def test_files_per_person_are_named_by_their_type(study):
    dates = "20160401_20160430"
    beats = "Time,Value\n4/13/2016 1:00:05 PM,60\n4/13/2016 1:00:20 PM,70\n"
    (table,) = study(
        {
            f"A_1_heartrate_seconds_{dates}.csv": beats,
            f"A_1_minuteMETsNarrow_{dates}.csv": "ActivityMinute,METs\n4/13/2016 1:00:00 PM,12\n",
            f"A_2_minuteSleep_{dates}.csv": "date,value,logId\n4/13/2016 12:00:30 AM,1,99\n",
        }
    ).tables
    assert (table.step, table.measures) == (60, ["heart_rate", "mets", "sleep_state"])
    assert table.frame.rows() == [
        ("A_1", datetime(2016, 4, 13, 13), 65, 1.2, None),
        ("A_2", datetime(2016, 4, 13), None, None, 1),
    ]


def test_wide_and_narrow_minutes_count_once(rows):
    header = ",".join(f"Steps{minute:02}" for minute in range(60))
    wide = f"Id,ActivityHour,{header}\n1,4/13/2016 1:00:00 AM,{','.join(map(str, range(60)))}\n"
    narrow = "Id,ActivityMinute,Steps\n1,4/13/2016 1:59:00 AM,59\n1,4/13/2016 2:00:00 AM,7\n"
    assert rows({"minuteStepsWide_merged.csv": wide, "minuteStepsNarrow_merged.csv": narrow}) == [
        *(("1", f"2016-04-13 01:{minute:02}", minute) for minute in range(60)),
        ("1", "2016-04-13 02:00", 7),
    ]


def test_wide_mets_are_divided_by_ten(rows):
    header = ",".join(f"MET{minute:02}" for minute in range(60))
    wide = f"Id,ActivityHour,{header}\n1,4/13/2016 1:00:00 AM,{','.join(['12'] * 60)}\n"
    assert {mets for _, _, mets in rows({"minuteMETsWide_merged.csv": wide})} == {1.2}
