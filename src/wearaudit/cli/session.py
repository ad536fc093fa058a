"""What every command does around its work: show progress, and turn errors and bugs into messages."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.console import Console
from typer.core import TyperCommand

from wearaudit.data.errors import InputError
from wearaudit.report import terminal

# Exit statuses. 0, 1 and 3 are verdicts, and Python's own status for an uncaught error is 1 too.
BAD_INPUT, BUG, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141


def _shared_options(
    verbose: Annotated[
        bool,
        typer.Option("--verbose", help="If wearaudit itself fails, show where. This may quote your data."),
    ] = False,
) -> None:
    """The options that every command takes."""


class Command(TyperCommand):
    """A command that takes `--verbose`, and ends with a status of its own for each way to fail."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Typer has no public way to make an option but from a function's signature.
        lender = typer.Typer(add_completion=False)
        lender.command()(_shared_options)
        self.params += typer.main.get_command(lender).params

    def invoke(self, ctx: Any) -> Any:
        verbose = ctx.params.pop("verbose")
        try:
            return super().invoke(ctx)
        except (typer.Exit, typer.BadParameter, SystemExit):
            raise
        except BrokenPipeError:
            os._exit(PIPE_CLOSED)  # an ordinary exit would try to flush the pipe again
        except (InputError, OSError) as error:
            _complain(f"Error: {error.with_flags if isinstance(error, InputError) else error}")
            raise typer.Exit(BAD_INPUT) from None
        except KeyboardInterrupt:
            _complain("Interrupted.")
            sys.stdout.flush()
            os._exit(INTERRUPTED)  # an ordinary exit would wait for the threads that are still attacking
        except BaseException as error:  # a panic in polars is no Exception
            _complain(_describe_bug(error, verbose=verbose))
            raise typer.Exit(BUG) from None


def _describe_bug(error: BaseException, *, verbose: bool) -> str:
    """An error's own text may hold participants' values, so only `verbose` shows it."""
    if isinstance(error, MemoryError):
        summary = "wearaudit ran out of memory, and has no result. Give fewer --jobs or --columns."
    else:
        summary = f"wearaudit failed with {type(error).__name__}, and has no result. This is a bug: please report it."
    if verbose:
        return "".join(traceback.format_exception(error)) + summary
    return f"{summary} --verbose shows the traceback."


def _complain(text: str) -> None:
    console(stderr=True).print(terminal.plain(text, "red"), soft_wrap=True)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which means `exceeds`."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, highlight=False)


def say(text: object) -> None:
    console().print(terminal.plain(text), soft_wrap=True)


def print_json(text: str) -> None:
    sys.stdout.buffer.write(text.encode())


@contextmanager
def session() -> Iterator[Callable[[str, int, int], None]]:
    """Yield the function that shows progress."""
    # Importing the numerical libraries makes many lasting objects, which the collector would visit again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Matrix products are held to one thread anyway, and each thread that OpenBLAS starts first spins for a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with terminal.progress_bar(console(stderr=True)) as progress:
        yield progress
