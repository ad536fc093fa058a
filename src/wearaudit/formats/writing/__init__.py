"""A release to files in the source's layout, with its paperwork, published whole or not at all."""

from wearaudit.formats.writing.about import About
from wearaudit.formats.writing.keys import read_key, write_private
from wearaudit.formats.writing.paperwork import write_paperwork
from wearaudit.formats.writing.publishing import checksums, drafting, scratch
from wearaudit.formats.writing.reading_back import read_release
from wearaudit.formats.writing.recordings import recording_folders
from wearaudit.formats.writing.release import Written, layout_source, write_release
from wearaudit.formats.writing.table_formats import FORMATS

__all__ = [
    "FORMATS",
    "About",
    "Written",
    "checksums",
    "drafting",
    "layout_source",
    "read_key",
    "read_release",
    "recording_folders",
    "scratch",
    "write_paperwork",
    "write_private",
    "write_release",
]
