"""Real files, each against a reading of its bytes that shares no code with wearaudit's."""

import csv
import gzip
import struct
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta

import fastavro
import numpy as np
import pytest

from wearaudit.formats import read


def load(path):
    study = read([path])
    (recording,) = study.recordings
    return recording.load(), recording, {found.kind for found in study.identifiers}


def unix(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("name", "start", "epoch"),
    [
        ("ActiGraph13.csv", datetime(2013, 8, 26, 9), 15),
        ("ActiGraph61.csv", datetime(2016, 8, 15, 21, 35), 5),
        ("ActiGraph13_timestamps_headers.csv", datetime(2017, 9, 12, 15), 1),
    ],
)
def test_actigraph_csv(public, values, name, start, epoch):
    path, stamped = public / "formats/actigraph" / name, "timestamps" in name
    study, rows = read([path]), list(csv.reader(path.read_text().splitlines()))[10 + stamped :]
    for place, measure in enumerate(["axis1_counts", "axis2_counts", "axis3_counts", "steps"], stamped):
        expected = Counter()
        for i, row in enumerate(rows):
            expected[f"{start + timedelta(seconds=i * epoch):%Y-%m-%d %H:%M}"] += int(row[place])
        assert values(study, measure, 60) == dict(expected)
    assert [found.kind for found in study.identifiers] == ["device serial"]


@pytest.mark.parametrize("name", ["ISM_Disabled", "ISM_Enabled"])
def test_gt3x(public, name):
    path = public / f"formats/actigraph/{name}.gt3x"
    log, seconds = zipfile.ZipFile(path).read("log.bin"), {}
    while log:
        kind, second, size = struct.unpack("<xBIH", log[:8])
        if kind == 0x1A:
            seconds[second] = np.reshape(struct.unpack("<90h", log[8 : 8 + size]), (30, 3)) / 256
        log = log[size + 9 :]
    asleep = np.full((30, 3), np.nan)
    signals, _, kinds = load(path)
    assert (signals["acc"].rate, signals["acc"].start) == (30, unix(2021, 3, 19, 15, 57))
    expected = np.vstack([seconds.get(second, asleep) for second in range(min(seconds), max(seconds) + 1)])
    np.testing.assert_array_equal(signals["acc"].values, expected)
    assert kinds == {"device serial", "name"}


@pytest.mark.parametrize("model", ["ax3", "ax6"])
def test_axivity(public, model):
    path = public / f"formats/axivity_cwa/{model}_testfile.cwa"
    blocks = np.frombuffer(path.read_bytes()[1024:], np.uint8).reshape(-1, 512)
    signals, _, kinds = load(path)
    payload = blocks[:, 30:510].copy()
    if model == "ax3":
        words = payload.view("<u4").ravel().astype(np.int64)
        expected = (
            np.column_stack(
                [(((words >> shift) + 512) % 1024 - 512) << (words >> 30) for shift in (0, 10, 20)]
            )
            / 256
        )
    else:
        counts = payload.view("<i2").reshape(-1, 6)
        expected = counts[:, 3:] / 2048
        np.testing.assert_allclose(
            signals["gyro"].values[:100], np.radians(counts[:100, :3] * 250.0 / 32768), rtol=1e-5
        )
    acc = signals["acc"]
    # Following the clock may repeat or skip a sample, but moves none by more than that.
    assert len(acc.values) == len(expected)
    assert np.any(
        [(np.roll(expected, shift, 0) == acc.values).all(axis=1) for shift in (-1, 0, 1)], axis=0
    ).all()
    first, last = (int(blocks[i, 14:18].view("<u4")[0]) for i in (0, -1))
    elapsed = ((last >> 6 & 63) - (first >> 6 & 63)) * 60 + (last & 63) - (first & 63)
    assert acc.seconds == pytest.approx(elapsed, abs=2)
    assert {"device serial", "subject field"} <= kinds


def test_geneactiv(public):
    path = public / "formats/geneactiv_bin/GENEActiv_testfile.bin"
    digits = "".join(line for line in path.read_text().splitlines() if len(line) > 300 and line.isalnum())
    counts = np.array([int(digits[i : i + 3], 16) for i in range(0, len(digits) // 12 * 12, 3)]).reshape(
        -1, 4
    )[:, :3]
    expected = (((counts + 2048) % 4096 - 2048) * 100 - [439, -662, -3056]) / [25875, 25734, 25538]
    acc = load(path)[0]["acc"]
    assert (acc.start, acc.rate) == (unix(2013, 5, 30, 10, 12, 54) + 0.5, pytest.approx(85.7, abs=0.02))
    np.testing.assert_allclose(acc.values, expected, atol=1e-6)


def test_edf(public):
    data = (path := public / "formats/edf/faros180.EDF").read_bytes()
    low, high, least, most = (
        np.array(data[256 + 6 * at :][:48].split(), float) for at in (104, 112, 120, 128)
    )
    records = np.frombuffer(data[1792:], "<i2").reshape(78, -1)
    parts = np.split(records, [500, 525, 550, 575], axis=1)
    ecg, *axes = (
        low[i] + (parts[i].ravel() - least[i]) * (high - low)[i] / (most - least)[i] for i in range(4)
    )
    signals, recording, kinds = load(path)
    assert (recording.start, signals["ECG"].rate, signals["acc"].rate) == (
        unix(2018, 10, 12, 16, 54, 12),
        500,
        25,
    )
    np.testing.assert_allclose(signals["ECG"].values, ecg, atol=1e-2)
    np.testing.assert_allclose(signals["acc"].values, np.column_stack(axes) / 1000, atol=1e-6)
    assert "device serial" in kinds


@pytest.mark.parametrize(("name", "scale", "offset"), [("6_3", 1 / 2048, -18_000), ("6_5", 0.000488, 3_600)])
def test_embraceplus(public, name, scale, offset):
    with (path := public / f"formats/empatica_embraceplus/schema_{name}.avro").open("rb") as stream:
        raw = next(fastavro.reader(stream))["rawData"]
    signals, recording, kinds = load(path)
    assert (recording.channels, recording.utc_offset) == (
        ("acc", "ppg", "eda", "temp", "ibi", "steps"),
        offset,
    )
    np.testing.assert_allclose(
        signals["acc"].values[:, 2], np.array(raw["accelerometer"]["z"]) * scale, rtol=1e-6
    )
    for channel, key in {"ppg": "bvp", "eda": "eda", "temp": "temperature"}.items():
        signal, stream = signals[channel], raw[key]
        assert (signal.values.tolist(), signal.rate) == (stream["values"], stream["samplingFrequency"])
        assert signal.start == stream["timestampStart"] / 1e6
    intervals = np.diff(raw["systolicPeaks"]["peaksTimeNanos"]) / 1e9
    intervals = intervals[(intervals >= 0.25) & (intervals <= 2.5)]
    # An interval is held for as long as it lasts.
    assert np.nanmean(signals["ibi"].values) == pytest.approx(
        np.average(intervals, weights=intervals), rel=0.02
    )
    assert kinds == {"device serial", "subject field"}


def test_everion(public, values):
    folder = public / "formats/everion"
    study = read([folder])

    def column(kind, tag):
        rows = csv.DictReader(next(folder.glob(f"CsvData_{kind}_*")).read_text().splitlines())
        return sorted(
            {
                (int(r["count"]), int(r["time"]), float(r["values"].split(";")[0]))
                for r in rows
                if r["tag"] == str(tag)
            }
        )

    signals = {name: signal for recording in study.recordings for name, signal in recording.load().items()}
    rates = column("signals", 6)
    assert (signals["hr"].values.tolist(), signals["hr"].start, signals["hr"].rate) == (
        [r[2] for r in rates],
        rates[0][1],
        1,
    )
    held = signals["ibi"].values
    assert set((held[~np.isnan(held)] * 1000).round()) <= {row[2] for row in column("features", 14)}
    assert np.isnan(held).mean() < 0.2
    assert np.median(np.linalg.norm(signals["acc"].values, axis=1)) == pytest.approx(1, abs=0.1)
    assert list(values(study, "heart_rate", 60).values()) == [row[2] for row in column("aggregates", 6)]


def test_a_gzipped_actilife_file_reads_as_the_plain_one(public, tmp_path):
    packed = public / "more-formats/actigraph/TAS1H30182785_2019-09-17.csv.gz"
    plain = tmp_path / packed.stem
    plain.write_bytes(gzip.decompress(packed.read_bytes()))
    first, second = (read([path]).recordings[0].load()["acc"] for path in (packed, plain))
    assert (first.rate, first.start) == (100, second.start)
    np.testing.assert_array_equal(first.values, second.values)
