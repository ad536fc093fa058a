"""The command line: options to calls, errors to messages. Heavy modules are imported by the commands."""

from typing import Annotated

import typer

from wearaudit.cli import commands, protect, reproduce, verify
from wearaudit.cli.session import Command

app = typer.Typer(
    help="Measure who could be picked out of wearable data before you share it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print participants' data
)
for command in commands.demo, commands.inspect, commands.audit, protect.protect, verify.verify:
    app.command(cls=Command)(command)
app.add_typer(reproduce.app, name="reproduce")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("wearaudit", version("wearaudit"))
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass
