"""The options that say how data are read. The command line is made from them, and the functions are held to them."""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, NamedTuple, TypedDict, cast, get_type_hints

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None  # one name, several, or several in one string with commas


class OptionHelp(NamedTuple):
    """What an option does, and the `placeholder` for its value on the command line."""

    text: str
    placeholder: str


class ReadingOptions(TypedDict, total=False):
    columns: Annotated[Names, OptionHelp("Use only these columns or channels.", "A,B")]
    person: Annotated[
        str | None, OptionHelp("The person's column, or a pattern such as '{session}/{person}'.", "NAME")
    ]
    time: Annotated[str | None, OptionHelp("The column of dates or times.", "NAME")]
    date_order: Annotated[str | None, OptionHelp("How to read 01/02/03: dmy, mdy or ymd.", "ORDER")]
    timezone: Annotated[str | None, OptionHelp("The wearers' zone, for files that give UTC.", "AREA/CITY")]
    manifest: Annotated[
        PathLike | None, OptionHelp("A table of each recording's path, person and session.", "FILE")
    ]
    codebook: Annotated[
        PathLike | None,
        OptionHelp("What each column is: a corrected codebook, or a REDCap data dictionary.", "FILE"),
    ]


READING_HELP: dict[str, OptionHelp] = {
    name: hint.__metadata__[0] for name, hint in get_type_hints(ReadingOptions, include_extras=True).items()
}


def reading_among(arguments: Mapping[str, object]) -> ReadingOptions:
    """The reading options among a function's arguments, which must include every one."""
    return cast(ReadingOptions, {name: arguments[name] for name in READING_HELP})
