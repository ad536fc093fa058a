"""The errors that users are meant to read."""

from collections.abc import Collection


class InputError(ValueError):
    """Input or options that cannot be used. The message names the file, the cause and the remedy.

    It names an option by its keyword, such as `max_risk`, and on the command line by its flag.

    Examples:
        >>> from wearaudit import simulate
        >>> try:
        ...     simulate(people=0)
        ... except InputError as error:
        ...     print(error)
        A simulation needs at least 1 person and 1 day, and `distinct` from 0 to 3.
    """

    _with_flags: str | None = None

    @property
    def with_flags(self) -> str:
        """The message as the command line shows it."""
        return self._with_flags or str(self)

    def reword(self, message: str) -> None:
        """Give Python callers this message. The command line keeps the first."""
        self._with_flags = self.with_flags
        self.args = (message,)


class NotApplicableError(Exception):
    """An attack, split or scenario that has no meaning for these data. It blocks no verdict."""


class NotMeasuredError(Exception):
    """A measurement that applies and could not be made. It rules out `below`."""


def check_choice(option: str, given: str, allowed: Collection[str]) -> str:
    """Return the allowed spelling of `given`, or say what `option` allows."""
    choice = given.strip().lower().replace("_", "-")
    if choice not in allowed:
        raise InputError(f"{option} must be one of {', '.join(allowed)}; got {given!r}.")
    return choice
