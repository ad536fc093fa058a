import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from wearaudit.data.errors import InputError
from wearaudit.formats import read
from wearaudit.formats.storage import limits

START = 1_700_000_000  # 2023-11-14 22:13:20
NAN = np.nan


@pytest.mark.parametrize("stamp", [lambda s: f"{START + s}.00", lambda s: f"2023-11-14 22:13:{20 + s}"])
def test_each_file_has_its_own_start_and_rate(study, stamp):
    found = study(
        {
            "S1/ACC.csv": f"{stamp(0)}, {stamp(0)}, {stamp(0)}\n32, 32, 32\n-64,16,0\n128,0,1\n",
            "S1/BVP.csv": f"{stamp(0)}\n64.0\n-0.00\n1.25\n",
            "S1/HR.csv": f"{stamp(10)}\n1.0\n71\n",
            "S1/tags_S1.csv": f"{stamp(9)}\n{stamp(3)}\n",
            "S1/info.txt": "Times are UTC, rates in Hz.",
            "LICENSE": "MIT",
        }
    )
    (recording,) = found.recordings
    assert (recording.person, recording.start, recording.tags) == ("S1", START, (START + 3, START + 9))
    assert {name: (s.values.tolist(), s.rate, s.start) for name, s in recording.load().items()} == {
        "acc": ([[-1, 0.25, 0], [2, 0, 1 / 64]], 32, START),
        "ppg": ([0, 1.25], 64, START),
        "hr": ([71], 1, START + 10),
    }
    assert {note.kind for note in found.notes} == {"chosen"}


@pytest.mark.parametrize(
    ("start", "shift", "repaired"),
    [
        (START, 0, False),
        (START - 5_000, 5_000, False),
        ("1960-01-01 00:00:00", 0, True),
        (START - 4_000, 0, True),
    ],
)
def test_intervals_are_held_and_holes_stay_holes(study, e4, texts, start, shift, repaired):
    beats = "".join(f"{at + shift},{length}\n" for at, length in [(1, 0.5), (1.75, 0.75), (3, 0.5), (9e8, 1)])
    found = study({**e4(), "IBI.csv": f"{start}, IBI\n{beats}"})
    ibi = found.recordings[0].load()["ibi"]
    assert (ibi.start, ibi.rate) == (START, 4)
    np.testing.assert_array_equal(ibi.values, [NAN, NAN, 0.5, 0.5, 0.75, 0.75, 0.75, NAN, NAN, NAN, 0.5, 0.5])
    assert ("ibi" in texts(found, "repaired")) == repaired


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no samples"),
        (f"{START}\n4\n", "no samples"),
        ("33.1\n33.2\n33.2\n", "not the start time"),
        ("1.7E+09\n4\n33.2\n", "not the start time"),
        (f"{START}\n33.1\n33.2\n", "not the sampling rate"),
        (f"{START}\n4\nerror\nerror\n", "not the numbers expected"),
    ],
)
def test_a_damaged_channel_is_named_and_the_others_are_kept(study, e4, texts, content, cause):
    found = study({**e4(), "TEMP.csv": content})
    assert found.channels == list(found.recordings[0].load()) == ["acc", "eda"]
    assert re.search(f"{cause}.*, for temp", texts(found, "left out"))


@pytest.mark.parametrize("contents", [{"EDA.csv": "n/a\n4.0\n0.5\n"}, {"IBI.csv": "n/a, IBI\n1.0,0.5\n"}])
def test_the_cause_is_given_when_nothing_is_left(study, contents):
    with pytest.raises(InputError, match="not the start time"):
        study(contents)


def test_damage_further_down_shows_on_loading(study, e4):
    body = f"{START}\n4\n" + "33.25\n" * 1_000
    (recording,) = study({**e4(), "TEMP.csv": body + "?\n" * 500, "BVP.csv": body + "?\n\n2\n\n"}).recordings
    signals = recording.load()
    assert set(recording.channels) - set(signals) == {"temp"}
    np.testing.assert_array_equal(signals["ppg"].values[-4:], [33.25, NAN, NAN, 2])


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "sep=,\nWrist data\n" + text.replace("-", "\u2212"),
        lambda text: text.replace(f"{START}.000000", "14/11/2023 22:13:20"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
        lambda text: "\n" + text.replace("\n", ",\n") + "\n\n",
    ],
)
def test_files_saved_again(study, e4, change):
    signals = study({name: change(text) for name, text in e4().items()}).recordings[0].load()
    assert signals["acc"].values.tolist() == [[0, -0.5, 1]] * 320
    assert signals["eda"].values.tolist() == [0.5] * 40


def test_a_table_with_an_e4_name_is_a_table(study):
    found = study({"HR.csv": "id,date,hr\na,2024-01-01,60\n"})
    assert (found.columns, found.channels) == (["heart_rate"], [])


def test_a_study_in_one_zip_of_zips(folder, e4, zipped):
    inner = {f"s/P{i}/{START + i}_A00204.zip": zipped(e4(start=START + i, seed=i)) for i in (1, 2)}
    root = folder({"all.zip": zipped({**inner, "__MACOSX/s/._P1": "x"})})
    found = read([root / "all.zip"])
    assert [(r.person, r.session, r.load()["eda"].values[0]) for r in found.recordings] == [
        ("P1", "", 1.5),
        ("P2", "", 2.5),
    ]


def test_a_zip_beside_its_folder_counts_once(study, e4, zipped, texts):
    found = study({"S01.zip": zipped(e4()), **e4("S01"), **e4("S02", seed=1)})
    assert [recording.person for recording in found.recordings] == ["S01", "S02"]
    assert "copies" in texts(found, "left out")


def test_zips_that_are_refused(study, e4, zipped, monkeypatch):
    with pytest.raises(InputError, match=r"a\.zip cannot be unpacked"):
        study({"a.zip": zipped(e4())[:-30]})
    with pytest.raises(InputError, match="within 3 zips"):
        study({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.zip": zipped(e4())})})})})
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED", 1_000)
    with pytest.raises(InputError, match="expands to over 200 times"):
        study({"a.zip": zipped({"EDA.csv": "0\n" * 10**6})})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_damage_gives_signals_or_a_message(folder, e4, zipped, data):
    contents = {name: text.encode() for name, text in e4().items()}
    contents["IBI.csv"] = f"{START}, IBI\n1.0,0.5\n1.5,0.5\n".encode()
    packed = data.draw(st.booleans())
    contents = {"a.zip": zipped(contents)} if packed else contents
    name = data.draw(st.sampled_from(sorted(contents)))
    at = data.draw(st.integers(0, len(contents[name]) if packed else 80))
    junk = data.draw(st.binary(max_size=6) | st.text('\n,"e9-.', max_size=6).map(str.encode))
    contents[name] = contents[name][:at] + junk + contents[name][at + len(junk) :]
    root = folder(contents)
    try:
        recordings = read([root / name for name in contents]).recordings
    except InputError:
        return
    for recording in recordings:
        assert set(recording.load()) <= set(recording.channels)


def test_real_files_agree_with_numpy(public):
    path = public / "stress-predict" / "S05"
    signals = read([path]).recordings[0].load()
    for name, file, scale in [("acc", "ACC", 64), ("ppg", "BVP", 1), ("eda", "EDA", 1), ("hr", "HR", 1)]:
        rows = np.loadtxt(path / f"{file}.csv", delimiter=",")
        assert (signals[name].start, signals[name].rate) == (rows[0].max(), rows[1].max())
        np.testing.assert_array_equal(signals[name].values, (rows[2:] / scale).astype(np.float32))
    ends, lengths = np.loadtxt(path / "IBI.csv", delimiter=",", skiprows=1).T
    np.testing.assert_allclose(
        signals["ibi"].values[np.rint(4 * (ends - lengths / 2)).astype(int)], lengths, 1e-5
    )


@pytest.mark.parametrize("beats", ["", f"{START}.000000, IBI\n"])
def test_a_session_without_beats_is_intact(study, e4, lost, beats):
    found = study(e4() | {"IBI.csv": beats})
    assert (lost(found), [file.fate for file in found.account.files]) == (
        "",
        ["audited", "audited", "harmless"],
    )
