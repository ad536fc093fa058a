import pickle
import re

import pytest

from wearaudit.data.errors import InputError
from wearaudit.formats import read, unread_formats
from wearaudit.formats.sheets import general


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("run.FIT", "Garmin FIT.*account export"),
        ("p01.datx", "activPAL.*PALanalysis"),
        ("all.tar.gz", "tar.*Unpack"),
    ],
)
def test_the_format_is_named_with_what_to_export_instead(folder, study, name, message):
    with pytest.raises(InputError, match=message):
        read([folder({name: b"\x00\x01"}) / name])
    found = study({"daily.csv": "id,day,steps\na,2024-01-30,1\n"})
    (note,) = (note for note in found.notes if note.lost)
    assert message.partition(".*")[0] in note.text


def test_a_pickle_is_never_opened(tmp_path, folder):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "opened"), "w")

    with pytest.raises(InputError, match="Python pickle"):
        read([folder({"S2.pkl": pickle.dumps(Trap())})])
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("suffix", [suffix for known in general.FORMATS for suffix in known.suffixes])
def test_no_format_that_is_read_is_among_them(suffix):
    assert [known.name for known in unread_formats.FORMATS if re.search(known.path, f"/a{suffix}")] == []
