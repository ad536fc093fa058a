"""The options that commands share."""

from collections.abc import Callable
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wearaudit.data.reading_options import READING_HELP


def _reading(help: str, *flag: str, **more: Any) -> Any:
    return Option(*flag, help=help, rich_help_panel="Reading the data", **more)


def _declared(name: str) -> Any:
    return _reading(READING_HELP[name].text, metavar=READING_HELP[name].placeholder)


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer an option for each of the keywords that a command's `**reading` stands for."""
    declared = signature(command)
    *named, _ = declared.parameters.values()
    parameters = []
    for name in READING_HELP:
        annotation = Annotated[str | None, _declared(name)]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    parameters += [one.replace(kind=Parameter.KEYWORD_ONLY) for one in named]
    command.__signature__ = declared.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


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

Person = Annotated[str | None, _declared("person")]
Time = Annotated[str | None, _declared("time")]
DateOrder = Annotated[str | None, _declared("date_order")]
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
