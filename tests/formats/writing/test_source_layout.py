import re
from dataclasses import replace
from datetime import date, datetime, timedelta

import frictionless
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wearaudit.data.simulate_signals import simulate_signals
from wearaudit.data.study import MINUTE, Study, Table
from wearaudit.formats import find_leaks, read
from wearaudit.formats.writing import About, write_paperwork, write_release
from wearaudit.samples.attributes import separate

IDS = [f"zq{n}" for n in range(101, 111)]
DAYS = [date(2024, 1, 1) + timedelta(days=n) for n in range(14)]


def steps(person, day):
    return 3000 + (IDS.index(person) * 7919 + day.day * 613) % 9000


def table(header, row, people=IDS, days=DAYS):
    return "\n".join([header, *(row(person, day) for person in people for day in days)]) + "\n"


def each_person(name, header, row, people=IDS):
    return {name(person): table(header, row, [person]) for person in people}


def slots(person, day):
    return ",".join(str(steps(person, day) % (hour + 50)) for hour in range(24))


SOURCES = {
    "types and spellings": {
        "log.csv": table(
            ",Study day,Who,Date,Until,TotalSteps,km,Met goal,Sex,Unused,To bed",
            lambda p, d: (
                f"{IDS.index(p) * 14 + d.day},{d.day},{p},{d.month}/{d.day}/{d.year},{d + timedelta(days=1)},"
                f"{steps(p, d)},{'NA' if d.day == 3 else steps(p, d) // 500 / 2},{str(steps(p, d) > 8000).upper()},"
                f"{'NA' if d.day == 5 else 'FM'[IDS.index(p) % 2]},NA,{d} 22:{steps(p, d) % 60:02}:00"
            ),
        )
    },
    "semicolons": {
        "a.txt": table("id;Datum;km", lambda p, d: f"{p};{d:%d.%m.%Y};{steps(p, d) % 9},25"),
        "b.tsv": table("id\tday\tkcal", lambda p, d: f"{p}\t{d:%Y%m%d}\t{steps(p, d) // 4}"),
    },
    "a file each, and a list of people": {
        **each_person(
            lambda p: f"{'case' if p < 'zq106' else 'control'}/{p}_daily.csv",
            "date,steps",
            lambda p, d: f"{d},{steps(p, d)}",
        ),
        "people.csv": table("id,age", lambda p, d: f"{p},{int(p[2:]) - 70}", days=[0]),
    },
    "split by time": {
        name: table("id,date,steps", lambda p, d: f"{p},{d},{steps(p, d)}", days=days)
        for name, days in (("wave A/daily.csv", DAYS[:9]), ("wave B/daily.csv", DAYS[9:]))
    },
    "long": {
        "long.csv": table(
            "id,date,variable,value,unit",
            lambda p, d: f"{p},{d},distance,{steps(p, d) / 8},m\n{p},{d},steps,{steps(p, d)},count",
        )
    },
    "a column an hour": {
        "wide.csv": table(
            "id,date,kcal," + ",".join(f"steps_{hour:02}" for hour in range(24)),
            lambda p, d: f"{p},{d:%d/%m/%Y},{steps(p, d) // 4},{slots(p, d)}",
        )
    },
    "a column a date": {
        "steps.csv": table(
            "id," + ",".join(map(str, DAYS)),
            lambda p, _: ",".join([p, *(str(steps(p, d)) for d in DAYS)]),
            days=[0],
        )
    },
    "visits": {
        "daily.csv": table("id,date,steps", lambda p, d: f"{p},{d},{steps(p, d)}"),
        "visits.csv": table(
            "id,visit,score", lambda p, v: f"{p},{v},{len(v) + int(p[-1])}", days=["pre", "post"]
        ),
    },
    "weeks and days": {
        "in.csv": table(
            "id,week,day,steps", lambda p, d: f"{p},{(d.day + 6) // 7},{d.weekday() + 1},{steps(p, d)}"
        )
    },
}


def study_of(files, folder, **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return read([folder], **options)


def paths(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def assert_reads_back(written, release):
    found = separate(written.read())
    assert not [note.text for note in found.notes if note.lost]
    assert [one.step for one in found.tables] == [one.step for one in release.tables]
    for back, wanted in zip(found.tables, release.tables, strict=True):
        assert_frame_equal(back.frame, wanted.frame, check_exact=True, check_column_order=False)
    if release.attributes is not None:
        assert_frame_equal(found.attributes, release.attributes, check_exact=True, check_column_order=False)


def assert_validates(written):
    write_paperwork(written, About(synthetic=False))
    report = frictionless.validate(written.folder / "datapackage.json")
    assert report.valid, report.flatten(["type", "note"])[:3]
    assert not find_leaks(written.source, written.folder)
    for frame, file in zip(written.tables.values(), written.files, strict=True):
        dated = [
            frame.to_series(n) for n, field in enumerate(file.fields) if field.type in ("date", "datetime")
        ]
        assert all(column.dtype.is_temporal() for column in dated)


@pytest.mark.parametrize("name", SOURCES)
def test_with_the_ids_put_back_a_release_is_its_source(tmp_path, name):
    source = study_of(SOURCES[name], tmp_path / "in")
    pseudonym = {person: "BCDFGHJKLM"[n] * 10 for n, person in enumerate(IDS)}
    own = separate(source)
    renamed = pl.col("person").replace_strict(pseudonym)
    release = Study(
        tuple(Table(one.frame.with_columns(renamed), one.step) for one in own.tables),
        attributes=None if own.attributes is None else own.attributes.with_columns(renamed),
    )
    key = pl.DataFrame({"pseudonym": pseudonym.values(), "person": pseudonym.keys()})
    written = write_release(release, source, tmp_path / "out", key=key)

    def restored(text):
        return re.sub(r"([B-M])\1{9}", lambda found: IDS["BCDFGHJKLM".index(found[1])], text)

    found = {restored(path): restored((written.folder / path).read_text()) for path in paths(written.folder)}
    assert found == SOURCES[name]
    assert_reads_back(written, release)
    assert_validates(written)


@pytest.mark.parametrize("name", [name for name in SOURCES if name != "weeks and days"])
@pytest.mark.parametrize("variant", ["shifted", "synthetic", "undated", "parquet", "stata"])
def test_other_releases_read_back_too(tmp_path, under_pseudonyms, name, variant):
    source = study_of(SOURCES[name], tmp_path / "in")
    days = 1 - (DAYS[0] - date(1970, 1, 1)).days if variant == "undated" else -63
    release, key = under_pseudonyms(separate(source), days)
    file_format = variant if variant in ("parquet", "stata") else "csv"
    options = {"dated": variant != "undated", "key": None if variant == "synthetic" else key}
    written = write_release(release, source, tmp_path / "out", file_format, **options)
    assert_reads_back(written, release)
    assert_validates(written)
    assert written.reveals_shifts == (name == "split by time" and variant in ("shifted", "parquet", "stata"))
    if variant == "undated":
        assert not any(
            re.search("2024|1970-", (written.folder / path).read_text()) for path in paths(written.folder)
        )


def test_names_and_dates_of_one_person_leave_the_paths(tmp_path, under_pseudonyms):
    surnames = ["ames", "bolt", "cray", "dunn", "eyre", "finn", "gale", "hart", "ives", "judd"]
    files = each_person(
        lambda p: f"export_{surnames[IDS.index(p)]}_2024-01-14.csv",
        "id,date,steps",
        lambda p, d: f"{p},{d},{steps(p, d)}",
    )
    source = study_of(files, tmp_path / "in")
    release, key = under_pseudonyms(source)
    write_release(release, source, tmp_path / "out", key=key)
    assert paths(tmp_path / "out") == [f"export_{pseudonym}.csv" for pseudonym in release.people]


def test_a_file_for_each_day_does_not_undo_a_shift(tmp_path, under_pseudonyms):
    files = {
        f"steps_{d}.csv": table("user,date,steps", lambda p, d: f"{p},{d},{steps(p, d)}", days=[d])
        for d in DAYS
    }
    source = study_of(files, tmp_path / "in")
    release, key = under_pseudonyms(source, 70)
    assert_reads_back(write_release(release, source, tmp_path / "out", key=key), release)
    assert paths(tmp_path / "out") == ["steps.csv"]


def test_synthetic_records_go_to_the_file_that_their_attribute_names(tmp_path, under_pseudonyms):
    files = {
        f"{site}.csv": table(
            "id,date,site,steps", lambda p, d, site=site: f"{p},{d},{site},{steps(p, d)}", people
        )
        for site, people in (("north", IDS[::2]), ("south", IDS[1::2]))
    }
    source = study_of(files, tmp_path / "in")
    release, key = under_pseudonyms(separate(source))
    assert not write_release(release, source, tmp_path / "told").remarks
    assert set(pl.read_csv(tmp_path / "told/north.csv")["site"]) == {"north"}
    # Nor do real records tell by their file what the release withholds.
    written = write_release(replace(release, attributes=None), source, tmp_path / "dealt", key=key)
    assert "at random" in written.remarks[0]
    assert pl.read_csv(tmp_path / "dealt/north.csv")["id"].unique().sort().to_list() == release.people[:5]


def test_a_withheld_column_is_named_as_the_recipient_knows_it(tmp_path, under_pseudonyms):
    source = study_of(SOURCES["types and spellings"], tmp_path / "in")
    release, _ = under_pseudonyms(separate(source))
    release = replace(release, tables=(Table(release.tables[0].frame.drop("steps"), 86_400),))
    write_paperwork(write_release(release, source, tmp_path / "out"), About(synthetic=True))
    note = (tmp_path / "out/README.md").read_text()
    assert "withheld\n\n- TotalSteps: left out\n\n" in note
    assert "empty\n\n- Unused\n\n" in note


def test_sparse_minutes_keep_their_resolution(tmp_path):
    times = [datetime(2024, 1, 1 + n // 2, 7 + n % 9, n * 7 % 60) for n in range(20)]
    frame = pl.DataFrame({"person": "BBB", "time": times, "heart_rate": 60.5}).sort("time")
    release = Study((Table(frame, MINUTE),))
    assert_reads_back(write_release(release, Study(()), tmp_path), release)


def test_the_attributes_of_people_who_have_only_recordings_come_back(tmp_path, under_pseudonyms):
    release, _ = under_pseudonyms(simulate_signals(2, 1, sessions=1))
    release = replace(release, attributes=pl.DataFrame({"person": release.people, "age": [30.0, 40.0]}))
    assert_reads_back(write_release(release, Study(()), tmp_path), release)


def test_what_the_reader_does_not_find_again_is_noted(tmp_path, under_pseudonyms):
    source = study_of(SOURCES["types and spellings"], tmp_path / "in")
    written = write_release(under_pseudonyms(source)[0], source, tmp_path / "out")
    path = tmp_path / "out/log.csv"
    pl.read_csv(path, infer_schema=False).drop("km").write_csv(path)
    assert any(note.lost and "not judged: km" in note.text for note in written.read().notes)


def test_a_changed_time_of_day_stays_on_whole_minutes(tmp_path, under_pseudonyms):
    source = study_of(SOURCES["types and spellings"], tmp_path / "in")
    release, _ = under_pseudonyms(source)
    changed = release.tables[0].frame.with_columns(pl.lit(22.9997).alias("To bed"))
    write_release(replace(release, tables=(Table(changed, 86_400),)), source, tmp_path / "out")
    assert set(pl.read_csv(tmp_path / "out/log.csv")["To bed"].str.slice(11)) == {"23:00:00"}
