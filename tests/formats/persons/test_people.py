import pytest

from wearaudit.data.errors import InputError


def days(measure="steps", month=1):
    return f"date,{measure}\n" + "".join(f"2024-{month:02}-{day},{day}\n" for day in (14, 15, 16))


STEPS, LATER, SLEEP = days(), days(month=2), days("minutesAsleep")
LAYOUTS = [
    ({"p01.csv": STEPS, "p02.csv": STEPS}, "p01 p02"),
    ({"p01_steps.csv": STEPS, "p01_sleep.csv": SLEEP, "P02_steps.csv": STEPS}, "P02 p01"),
    ({"p01_steps.csv": STEPS, "p01_sleep.csv": SLEEP}, "p01"),
    ({"p01_foo.csv": days("a"), "p01_bar.csv": days("b"), "p02_baz.csv": days("c")}, "p01 p02"),
    ({"ann_foo.csv": STEPS, "ann_bar.csv": SLEEP, "bob_foo.csv": STEPS}, "ann bob"),
    (
        {"ann/steps.csv": STEPS, "ann/sleep.csv": SLEEP, "bob/x/steps.csv": STEPS, "bob/sleep.csv": SLEEP},
        "ann bob",
    ),
    ({"steps/01.csv": STEPS, "steps/02.csv": STEPS, "sleep/01.csv": SLEEP}, "01 02"),
    ({"wave1/p1.csv": STEPS, "wave2/p1.csv": LATER, "wave2/p2.csv": LATER}, "p1 p2"),
    (
        {"early/ann.csv": STEPS, "late/ann.csv": LATER, "late/bob.csv": LATER, "late/cy.csv": LATER},
        "ann bob cy",
    ),
    ({"101/export_8373.csv": STEPS, "101/export_9932.csv": LATER, "102/export_1.csv": STEPS}, "101 102"),
    ({"p01_t1.csv": STEPS, "p02_t1.csv": STEPS, "p02_t2.csv": LATER, "p03_t2.csv": LATER}, "p01 p02 p03"),
    ({"p1_2024-01.csv": STEPS, "p1_2024-02.csv": LATER, "p2_jan_2024.csv": STEPS}, "p1 p2"),
    ({"S11_a.csv": STEPS, "S11_b.csv": LATER, "S12.csv": STEPS}, "S11 S12"),
    ({"ann_lee.csv": STEPS, "ann_roy.csv": STEPS, "bob_roy.csv": STEPS}, "ann_lee ann_roy bob_roy"),
    ({"A_01.csv": STEPS, "B_01.csv": STEPS, "B_02.csv": STEPS}, "A_01 B_01 B_02"),
    ({"control/p1.csv": STEPS, "treated/p2.csv": STEPS}, "p1 p2"),
    ({"2001.csv": STEPS, "2024.csv": STEPS}, "2001 2024"),
    ({"subject_1.csv": STEPS, "subject_2.csv": STEPS, "q.csv": "id,date,mood\n1,2024-01-14,3\n"}, "1 2"),
    ({"p01.csv": STEPS, "p02.csv": STEPS, "q.csv": "id,date,mood\n1,2024-01-14,3\n"}, "1 p02"),
    ({"p1.csv": STEPS, "p2.csv": STEPS, "weather.csv": days("rain")}, "p1 p2"),
    ({"steps.csv": STEPS, "sleep.csv": SLEEP}, "study"),
    ({"007.csv": STEPS, "7.csv": STEPS}, "007 7"),
    ({"2001_0_20240115.csv": STEPS, "2024_0_20240115.csv": STEPS, "3001_0.csv": STEPS}, "2001 2024 3001"),
    ({"2023_1.csv": STEPS, "2024_1.csv": STEPS, "2025_1.csv": STEPS}, "2023 2024 2025"),
    ({"2024/ann.csv": STEPS, "2024/bob.csv": STEPS}, "ann bob"),
    ({"01_001.csv": STEPS, "01_002.csv": STEPS, "02_001.csv": STEPS}, "01_001 01_002 02_001"),
    ({"site1_p1.csv": STEPS, "site2_p1.csv": STEPS}, "site1_p1 site2_p1"),
    ({"S11a.csv": STEPS, "S11b.csv": STEPS, "S12.csv": STEPS}, "S11a S11b S12"),
    ({"1503960366.csv": STEPS, "2022484408.csv": STEPS}, "1503960366 2022484408"),
    ({"condition_1.csv": STEPS, "control_1.csv": LATER}, "condition_1 control_1"),
    ({"2023/steps.csv": STEPS.replace("2024", "2023"), "2024/steps.csv": STEPS}, "study"),
    ({"11_8373.csv": STEPS, "11_9932.csv": SLEEP, "12_4410.csv": STEPS, "12_5821.csv": SLEEP}, "11 12"),
    ({"patient_1.csv": STEPS, "control_1.csv": STEPS}, "control_1 patient_1"),
    ({"p1.csv": STEPS, "p1 (1).csv": STEPS, "p2.csv": STEPS}, "p1 p2"),
]


@pytest.mark.parametrize(("contents", "people"), LAYOUTS, ids=[" ".join(files) for files, _ in LAYOUTS])
def test_the_person_in_a_path(study, contents, people):
    assert study(contents).people == people.split()


@pytest.mark.parametrize(
    "contents",
    [
        {"north/1.csv": STEPS, "north/2.csv": STEPS, "south/1.csv": LATER, "south/2.csv": LATER},
        {"north/ann.csv": STEPS, "north/bob.csv": LATER, "south/cy.csv": STEPS},
        {"site1/p1.csv": STEPS, "site2/p1.csv": LATER},
        {"p1_wrist.csv": STEPS, "p1_hip.csv": STEPS, "p2_hip.csv": STEPS},
    ],
    ids=" ".join,
)
def test_paths_that_the_times_do_not_settle(study, contents):
    with pytest.raises(InputError, match="--person"):
        study(contents)


def test_a_path_that_allows_two_readings_needs_a_pattern(study):
    contents = {"north/p1/daily.csv": STEPS, "south/p1/daily.csv": STEPS}
    with pytest.raises(InputError, match="--person"):
        study(contents)
    assert study(contents, person="{session}/{person}").people == ["p1"]
    assert study(contents, person="{person}/daily.csv").people == ["p1"]
    assert study(contents, person="{person}/{person}").people == ["north/p1", "south/p1"]
    with pytest.raises(InputError, match="matches no table"):
        study(contents, person="{person}/hourly.csv")


@pytest.mark.parametrize(
    ("cells", "people"),
    [
        (["7,1", "7.0,2", " 7 ,3"], ["7"]),
        (["P1,1", "p1,2"], ["P1"]),
        (["aB,1", "Ab,1"], ["Ab", "aB"]),
        (["007,1", "7,2"], ["007", "7"]),
        (["1.1,1", "1.10,1", "12e4,1", "NA,1"], ["1.1", "1.10", "12e4", "NA"]),
    ],
)
def test_spellings_of_an_id(study, cells, people):
    assert study("person,day,steps\n" + "".join(f"{cell},5\n" for cell in cells)).people == people


def test_zeros_lost_in_one_file_do_not_make_a_second_person(study):
    contents = {"a.csv": "id,day,steps\n007,1,5\n", "b.csv": "id,day,hr\n7,1,60\n"}
    assert study(contents).people == ["007"]


def test_a_row_counter_called_id_is_not_the_person(study):
    found = study("id,user,day,steps,device_id\n1,a,1,5,x\n2,a,2,5,x\n3,b,1,5,y\n")
    assert (found.people, found.columns) == (["a", "b"], ["steps"])


def test_a_column_with_an_unknown_name_is_found_by_what_it_holds(study):
    text = "who,day,steps\na,1,1\na,2,2\nb,1,3\nb,2,4\n"
    assert study(text).people == ["a", "b"]
    with pytest.raises(InputError, match=r"could be who\. Name it with --person"):
        study({"table.csv": text, "more.csv": text})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,patient,day,steps\na,x,1,1\na,y,2,1\nb,y,1,1\n", "user, patient. Name it with --person"),
        ("id,day,steps\n1.5E+09,1,1\n", "was rounded"),
        ("id,day,steps\na,1,1\n,2,1\n,3,1\n,4,1\n,5,1\n", "line 3 has no person"),
    ],
)
def test_faults(study, text, message):
    with pytest.raises(InputError, match=message):
        study(text)


def table(header, ids, first=1, days=6):
    """Six days for each of `ids`, which may hold further cells, with values that nobody shares."""
    rows = [
        f"{label},2024-{first:02}-{day + 13},{first * 10_000 + 100 * n + day}\n"
        for n, label in enumerate(ids.split())
        for day in range(days)
    ]
    return header + "\n" + "".join(rows)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("ZQ101 ZQ102 ZQ103", "ZQ-101 zq_102 ZQ.0103"),
        ("ZQ101 ZQ102 ZQ103", "101 102 103"),
        ("sub-01 sub-02 sub-03", "P1 P2 P3"),
        ("01-001 01-002 02-001", "01001 01002 02001"),
    ],
)
def test_tables_that_spell_ids_differently_are_joined(study, ours, theirs):
    found = study({"a.csv": table("id,date,steps", ours), "b.csv": table("id,date,calories", theirs)})
    frame = found.tables[0].frame
    assert len(found.people) == 3
    assert frame["steps"].to_list() == frame["calories"].to_list()


@pytest.mark.parametrize("theirs", ["x y z", "P01 P02 P03", "7 8 9"])
def test_tables_that_share_nobody_are_asked_about(study, theirs):
    ours = table("id,date,steps", "C01 C02 C03")
    with pytest.raises(InputError, match=r"share almost nobody.*--person"):
        study({"a.csv": ours, "b.csv": table("id,date,calories", theirs)})
    assert len(study({"a.csv": ours, "b.csv": table("id,date,steps", theirs)}).people) == 6


def test_punctuation_that_changes_within_a_file_makes_no_second_person(study):
    later = table("", "ZQ-1", first=2)
    assert study(table("id,date,steps", "ZQ1 ZQ2") + later).people == ["ZQ-1", "ZQ2"]


NORTH, SOUTH = table("id,date,steps", "1 2 3"), table("id,date,steps", "3 2 1")
SOUTH_LATER = table("id,date,steps", "1 2 3", first=2)


@pytest.mark.parametrize(
    ("contents", "option"),
    [
        (table("site,id,date,steps", "n,1 n,2 n,3 s,1 s,2 s,3"), "site,id"),
        (table("ward,id,date,steps", "1,1 1,2 1,3 1,4 1,5 2,1"), "ward,id"),
        (table("Centre,id,date,steps", "n,1 n,2 n,3") + table("", "s,1 s,2 s,3", first=2), "Centre,id"),
        ({"north.csv": NORTH, "south.csv": SOUTH}, "file,id"),
        ({"north/daily.csv": NORTH, "south/daily.csv": SOUTH}, "folder,id"),
        ({"site1.csv": NORTH, "site2.csv": SOUTH_LATER}, "file,id"),
    ],
    ids=["site", "one id, any column", "other months", "files", "folders", "files of other months"],
)
def test_an_id_that_repeats_across_sites_is_asked_about_and_the_option_works(study, contents, option):
    with pytest.raises(InputError, match=f"--person '{option}'"):
        study(contents)
    found = study(contents, person=option)
    assert (len(found.people), found.tables[0].frame.height) == (6, 36)
    assert not [note for note in found.notes if note.lost or note.kind == "repaired"]


def test_clashing_records_that_the_user_insists_on_count_as_lost(study, lost):
    assert lost(study({"north.csv": NORTH, "south.csv": SOUTH}, person="id")) == "1 3"


@pytest.mark.parametrize(
    "contents",
    [
        {"first.csv": NORTH, "again.csv": NORTH},
        {"january.csv": NORTH, "february.csv": SOUTH_LATER},
        table("meal,id,date,calories", "lunch,1 lunch,2 lunch,3 dinner,1 dinner,2 dinner,3"),
        table("arm,id,date,steps", "a,1 a,2 a,3") + table("", "b,1 b,2 b,3", first=2),
    ],
    ids=["copies", "months", "diary", "crossover"],
)
def test_rows_that_one_person_can_have_raise_no_question(study, contents):
    assert study(contents).people == ["1", "2", "3"]


def test_a_person_of_several_columns_has_their_attributes(study):
    contents = {
        "daily.csv": table("site,id,date,steps", "n,1 s,1"),
        "people.csv": "id,site,age\n1,n,30\n1,s,40\n",
    }
    found = study(contents, person="site, id")
    assert found.attributes.select("person", "age").rows() == [("n/1", 30), ("s/1", 40)]
    with pytest.raises(InputError, match="'ward'"):
        study(contents, person="ward,id")


def test_arms_in_folders_beside_a_table_of_people(study):
    ids = ["condition_1", "condition_2", "control_1"]
    contents = {f"{label[:-2]}/{label}.csv": STEPS for label in ids}
    contents["scores.csv"] = "number,days,age\ncondition_1,3,30\ncondition_2,3,40\ncontrol_1,3,50\n"
    for pattern in (None, "*/{person}.csv"):
        found = study(contents, person=pattern)
        assert found.attributes.select("person", "age").rows() == list(zip(ids, [30, 40, 50], strict=True))


@pytest.mark.parametrize(
    ("path", "groups"),
    [
        ("{arm}/{id}.csv", "aabb"),
        ("{id}_arm-{arm}.csv", "aabb"),
        ("{id}/{id}.csv", ""),
        ("{id}_steps.csv", ""),
    ],
)
def test_names_that_group_people_are_an_attribute(study, path, groups):
    found = study({path.format(id=f"p{n}", arm=arm): STEPS for n, arm in enumerate("aabb")})
    held = [] if found.attributes is None else found.attributes["file_group"]
    assert "".join(name[-1] for name in held) == groups


def test_a_file_for_each_day(study):
    contents = {
        f"steps_2024-01-{d}.csv": f"id,date,steps\n1,2024-01-{d},5\n2,2024-01-{d},6\n" for d in (14, 15)
    }
    assert study(contents).people == ["1", "2"]


@pytest.mark.parametrize(
    "ids",
    ["1503960366 1624580081 2022484408 4020332650 6962181067 8877689391", "xkqz a7f2 9bcd QW3E mmnp 4417"],
)
def test_a_serial_beside_odd_ids_is_asked_about_and_splits_nobody(study, ids):
    kinds = [(person, measure) for person in ids.split() for measure in ("steps", "mood")]
    tables = {
        f"{person}_{10_007 + 7_013 * serial}_{measure}.csv": f"date,{measure}\n2024-01-13,1\n2024-01-14,2\n"
        for serial, (person, measure) in enumerate(kinds)
    }
    with pytest.raises(InputError, match=r"--person '\{person\}_\{session\}'"):
        study(tables)
    assert study(tables, person="{person}_{session}").people == sorted(ids.split())
