"""Files long enough to be decoded in several chunks, or to be listed from their beginning."""

import struct
from functools import reduce
from operator import xor

import edfio
import numpy as np
import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats.devices.decoded import DIGESTED

ACTILIFE = (
    "--- Data File Created By ActiGraph GT3X+ ActiLife v6 date format M/d/yyyy at 100 Hz ---\n"
    f"Start Time 10:00:00\nStart Date 1/30/2024\nEpoch Period (hh:mm:ss) 00:00:00\n{'-' * 50}\n"
)
NAMES = "Accelerometer X,Accelerometer Y,Accelerometer Z\n"


def acceleration(samples):
    return np.random.default_rng(0).normal([0, 0, 1], 0.2, (samples, 3)).round(3)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("kind", "signal"), [(edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)])
def test_edf_is_whole_and_in_the_unit_that_most_of_it_shows(study, zipped, kind, signal, packed):
    milli_g = acceleration(3 * DIGESTED) * 1_000
    milli_g[:DIGESTED] /= 1_000  # The beginning alone would pass for g.
    edf = kind([signal(axis, 100, label=f"Acc {name}") for name, axis in zip("XYZ", milli_g.T, strict=True)])
    files = {f"P01.{kind.__name__.lower()}": edf.to_bytes()}
    (recording,) = study({"P01.zip": zipped(files)} if packed else files).recordings
    truth = np.column_stack([axis.data for axis in edf.signals]) / 1_000
    np.testing.assert_allclose(recording.load()["acc"].values, truth, rtol=1e-6)


@pytest.mark.parametrize("folders", [("a", "b"), ("b", "a")])
def test_a_download_that_was_cut_short_does_not_displace_the_whole(study, folders):
    samples = acceleration(2 * DIGESTED)

    def edf(rows):
        axes = zip("XYZ", rows.T, strict=True)
        options = {"physical_dimension": "g", "physical_range": (-8, 8)}
        return edfio.Edf(
            [edfio.EdfSignal(axis, 100, label=f"Acc {name}", **options) for name, axis in axes]
        ).to_bytes()

    whole, cut = (f"{folder}/P01.edf" for folder in folders)
    (recording,) = study(
        {whole: edf(samples), cut: edf(samples[: DIGESTED + 100])}, person="*/{person}.edf"
    ).recordings
    assert len(recording.load()["acc"].values) == len(samples)


def test_gt3x_with_idle_sleep_a_repeated_second_and_a_damaged_stamp(study, zipped):
    counts = (acceleration(100_000) * 256).astype("<i2").reshape(1_000, 100, 3)
    written = [(second, second) for second in [*range(300), 299, *range(500, 1_000)]]
    written.insert(600, (10**9, 0))
    log = b""
    for second, row in written:
        record = struct.pack("<BBIH", 0x1E, 0x1A, 1_700_000_000 + second, 600) + counts[row].tobytes()
        log += record + bytes([reduce(xor, record, 0xFF)])
    file = zipped({"info.txt": "Sample Rate: 100\nAcceleration Scale: 256.0\n", "log.bin": log})
    acc = study({"P01.gt3x": file}).recordings[0].load()["acc"]
    truth = counts / 256
    truth[300:500] = np.nan
    assert (acc.start, acc.rate) == (1_700_000_000, 100)
    np.testing.assert_array_equal(acc.values, truth.reshape(-1, 3))


@pytest.mark.parametrize("late_row", ["0,0,0", "error,error,error", "NaN,NaN,NaN"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace(NAMES, ""),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.encode("utf-16"),
    ],
)
def test_actilife_csv_reads_the_same_however_it_was_saved(study, save, late_row):
    truth = acceleration(10_000).astype(np.float32)
    rows = [",".join(f"{value:.4f}" for value in row) for row in truth]
    rows[9_000] = late_row
    if late_row == "0,0,0":
        truth[9_000] = np.nan
    else:
        truth = np.delete(truth, 9_000, axis=0)  # A row with no digit stands for no time.
    found = study({"P01.csv": save(ACTILIFE + NAMES + "\n".join(rows) + "\n")})
    np.testing.assert_array_equal(found.recordings[0].load()["acc"].values, truth)


@pytest.mark.parametrize("rows", [300, 30_000])
def test_a_ragged_row_is_named_by_its_line_in_the_file(study, rows):
    text = ACTILIFE + NAMES + "0.1,0.2,0.9\n" * rows + "0.1,0.2,0.9,7\n"
    with pytest.raises(InputError, match=f"line {len(text.splitlines())} has 4 cells"):
        study({"P01.csv": text}).recordings[0].load()
