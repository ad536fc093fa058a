"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _reading(help: str, *flag: str, **more: Any) -> Any:
    return Option(*flag, help=help, rich_help_panel="Reading the data", **more)


def _attacking(help: str, metavar: str = "NAME") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Choosing the attacks")


def _deciding(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="Deciding on a release")


Paths = Annotated[list[Path], Argument(help="Files or folders of one study.", metavar="PATH...")]
Out = Annotated[Path, Option(help="Folder to write to.", metavar="DIR")]
Json = Annotated[bool, Option("--json", help="Print the results as JSON, alone on standard output.")]
Seed = Annotated[int, Option(help="Seed of the attacks' random choices.", min=0, metavar="N")]
Jobs = Annotated[int | None, Option(help="Cores to use.", show_default="all, up to 8", min=1, metavar="N")]
Scheduler = Annotated[str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")]

Columns = Annotated[str | None, _reading("Use only these columns or channels.", metavar="A,B")]
Person = Annotated[
    str | None, _reading("The person's column, or a pattern such as '{session}/{person}'.", metavar="NAME")
]
Time = Annotated[str | None, _reading("The column of dates or times.", metavar="NAME")]
DateOrder = Annotated[str | None, _reading("How to read 01/02/03: dmy, mdy or ymd.", metavar="ORDER")]
Timezone = Annotated[str | None, _reading("The wearers' zone, for files that give UTC.", metavar="AREA/CITY")]
Manifest = Annotated[
    Path | None, _reading("A table of each recording's path, person and session.", metavar="FILE")
]
Codebook = Annotated[
    Path | None,
    _reading("What each column is: a corrected codebook, or a REDCap data dictionary.", metavar="FILE"),
]
MinDays = Annotated[int, _reading("Leave out people with fewer days.", min=0, metavar="N")]
DropZeros = Annotated[bool, _reading("Leave out days with no steps or no calories.", "--drop-zeros")]

Scenario = Annotated[
    list[str] | None,
    _attacking(
        "other-days, everyone, known-days, took-part, known-attributes, maybe-absent, attributes. Default: all."
    ),
]
Attack = Annotated[
    list[str] | None,
    _attacking(
        "Tables: likelihood, knn, intraday; also centroid, forest, svm, kde. "
        "Signals: sensors, pulse; also linear and, with PyTorch, p1 to p4, b1 to b4, compact."
    ),
]
Split = Annotated[list[str] | None, _attacking("halves, holdout (tables), days (signals); also random.")]
Sessions = Annotated[str | None, _attacking("For the days split: the sessions released and known.", "A,B:C")]

Sensitive = Annotated[str | None, _deciding("Columns that the attacker is after, and does not know.", "A,B")]
Context = Annotated[Path | None, _deciding("A TOML file that describes the recipient.", "FILE")]
Analysis = Annotated[
    list[str] | None,
    _deciding("A model that the recipient will fit, such as 'hrv ~ steps'. Repeatable.", "FORMULA"),
]
GatingLimit = Annotated[
    float | None,
    Option(help="The limit. If given, exit with 1 for exceeds and 3 for inconclusive.", show_default="0.09"),
]
Population = Annotated[int | None, _deciding("Also give the risk among this many people.", "N")]
