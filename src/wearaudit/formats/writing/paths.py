"""Users' text as the name of a file or folder."""

_LONGEST = 60


def path_part(text: str) -> str:
    """A name that stays within its folder and is not hidden, on any system."""
    return "".join(c if c.isalnum() or c in "-_ " else "-" for c in text).strip("- ")[:_LONGEST].strip()
