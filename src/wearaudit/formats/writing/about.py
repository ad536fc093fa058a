"""What the paperwork is told of a release."""

from collections.abc import Sequence
from dataclasses import dataclass

from wearaudit.data.protection import Fate


@dataclass(frozen=True, kw_only=True)
class About:
    """All of this is shared with the release, so none of it may hold a figure of the original.

    `changes` say what was done to the data. `holds` and `fails` are the analyses that were checked, and `shrunk`
    the associations that were set to zero. `findings` are the single results that do not hold, and `absent` the
    effects that only the original shows. `fates` say what became of each of the study's columns and channels.
    Unless they are `synthetic` or for `open_access`, the records are for the `recipient` alone.
    """

    synthetic: bool
    changes: Sequence[str] = ()
    holds: Sequence[str] = ()
    fails: Sequence[str] = ()
    shrunk: Sequence[str] = ()
    findings: Sequence[str] = ()
    absent: Sequence[str] = ()
    fates: Sequence[Fate] = ()
    title: str | None = None
    licence: str | None = None
    citation: str | None = None
    recipient: str | None = None
    open_access: bool = False

    @property
    def heading(self) -> str:
        return self.title or "Wearable data"
