import socket

import numpy as np
import pytest
import wfdb

from wearaudit.data.errors import InputError

SAMPLES = np.arange(40, dtype="<i2")
LINE = "16 10/mV 16 0 0 0 0"


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Any attempt at a connection fails the test, and none is made."""

    def refuse(*arguments, **options):
        pytest.fail("The network was asked.")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.mark.parametrize(
    "name", ["memory://a.dat", "../a.dat", "/a.dat", "zip::a.dat", "*.dat", "a.dat\x0b/b"]
)
@pytest.mark.parametrize("header", ["a 1 10 40\n{} " + LINE, "a/1 1 10 40\n{} 40"])
def test_a_header_that_points_elsewhere_never_reaches_the_library(study, monkeypatch, header, name):
    monkeypatch.setattr(
        wfdb, "read_record", lambda *arguments, **options: pytest.fail("It was given the header.")
    )
    with pytest.raises(InputError, match="outside its folder"):
        study({"p01/a.hea": header.format(name), "p01/a.dat": SAMPLES.tobytes(), "a.dat": SAMPLES.tobytes()})


def test_a_folder_that_looks_like_an_address_is_a_folder(study):
    found = study(
        {"memory::x[1]/p01.hea": f"a 1 10 40\na.dat {LINE} II\n", "memory::x[1]/a.dat": SAMPLES.tobytes()}
    )
    np.testing.assert_allclose(found.recordings[0].load()["II"].values, SAMPLES / 10)


def test_segments_are_one_recording(study):
    files = {"p01/all.hea": "all/2 1 10 80\none 40\ntwo 40\n", "RECORDS": "p01/all\n"}
    for name in ("one", "two"):
        files |= {
            f"p01/{name}.hea": f"{name} 1 10 40\n{name}.dat {LINE} PLETH\n",
            f"p01/{name}.dat": SAMPLES.tobytes(),
        }
    found = study(files)
    (recording,) = found.recordings
    np.testing.assert_allclose(recording.load()["ppg"].values, np.tile(SAMPLES, 2) / 10)
    assert not any(note.lost for note in found.notes)


def test_each_signal_keeps_its_rate_and_comments_are_searched(study, marked):
    header = (
        f"a 2 10 10\na.dat 16x3 10/mV 16 0 0 0 0 II\na.dat {LINE} RESP\n# Age: 61\n# Name: Testy Testerson\n"
    )
    found = study({"p01.hea": header, "a.dat": SAMPLES.tobytes()})
    signals = found.recordings[0].load()
    assert (signals["II"].rate, signals["RESP"].rate) == (30, 10)
    np.testing.assert_allclose(signals["RESP"].values, SAMPLES[3::4] / 10)
    assert (found.attributes.rows(), list(marked(found, "Testerson").values())) == ([("p01", 61)], ["name"])


def test_a_length_past_the_limit_is_refused(study):
    with pytest.raises(InputError, match="limit"):
        study({"a.hea": "a/1 1 10\n~ 99999999999999\n"})


def test_annotations_are_searched(tmp_path, study, marked):
    wfdb.wrann("a", "atr", np.array([3]), ['"'], aux_note=["see testy@example.org"], write_dir=str(tmp_path))
    header = f"a 1 10 40\na.dat {LINE} II\n"
    found = study(
        {"p01/a.hea": header, "p01/a.dat": SAMPLES.tobytes(), "p01/a.atr": (tmp_path / "a.atr").read_bytes()}
    )
    assert marked(found, "testy@") == {"header: annotations": "e-mail address"}
    assert {file.fate for file in found.account.files} == {"audited"}
