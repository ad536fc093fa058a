"""Errors are written with the command line's flags. Here they get the keywords that a Python caller uses."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from wearaudit.data.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)"""
_WHOLE_COMMAND = r"\bwearaudit (?:inspect|audit|verify|protect) --[a-z-]+"
_FLAG = r"(?<![^\s(])(?P<flag>--[a-z]+(?:-[a-z]+)*)(?=[.,;:)]*(?:\s|$))"
# The values that messages tell users to give, as in "--records real".
_BARE_VALUE = r"(?:real|synthetic|dmy|mdy|ymd|csv|session)(?![\w/-]|\.\w)"
_VALUE = rf"(?: (?:(?P<quoted>{_QUOTED})|(?P<bare>{_BARE_VALUE})))?"
_SWITCHES = ("--dry-run", "--drop-zeros")


def with_keywords(message: str, keywords: Mapping[str, str], verbatim: Iterable[str] = ()) -> str:
    """The message with each flag in `keywords` replaced. Quoted text and the `verbatim` texts stay as they are.

    >>> with_keywords("Give --date-order dmy for '--date-order'.", {"--date-order": "date_order"})
    "Give `date_order='dmy'` for '--date-order'."
    """

    def replaced(found: re.Match[str]) -> str:
        if found["flag"] not in keywords:
            return found[0]
        keyword = keywords[found["flag"]]
        if found["quoted"]:
            return f"`{keyword}={found['quoted']}`"
        if found["bare"]:
            return f"`{keyword}={found['bare']!r}`"
        return f"`{keyword}=True`" if found["flag"] in _SWITCHES else f"`{keyword}`"

    kept = [*map(re.escape, sorted(verbatim, key=len, reverse=True)), _QUOTED, _WHOLE_COMMAND]
    return re.sub("|".join([*kept, _FLAG + _VALUE]), replaced, message)


def naming_keywords(**flags: str) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Make a public function's errors name its keywords. `flags` are those not spelt like their keyword."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        names = signature(function).parameters
        keywords = {flags.get(name, "--" + name.replace("_", "-")): name for name in names}

        @wraps(function)
        def call(*arguments: P.args, **options: P.kwargs) -> T:
            try:
                return function(*arguments, **options)
            except InputError as error:
                given = [text for text in _texts([*arguments, *options.values()]) if "--" in text]
                # A value that is itself a flag is quoted in messages, and must not hide the flag's own uses.
                verbatim = [text for text in given if text not in keywords]
                error.reword(with_keywords(error.with_flags, keywords, verbatim))
                raise

        return call

    return decorate


def _texts(values: Iterable[object]) -> Iterator[str]:
    """The strings and paths among a call's arguments."""
    for value in values:
        if isinstance(value, str | os.PathLike):
            yield str(os.fspath(value))
        elif isinstance(value, list | tuple | set):
            yield from _texts(value)
