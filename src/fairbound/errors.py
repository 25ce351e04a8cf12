"""The errors that users see, and the wording that they share."""

from collections.abc import Collection
from difflib import get_close_matches

_MOST_LISTED = 12


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause and the remedy."""


class ConvergenceError(RuntimeError):
    """A solver could not certify its answer, so it gives none."""


def listed(names: Collection[object]) -> str:
    """Quote the names for a message, cutting a long list short."""
    shown = ", ".join(repr(name) for name in list(names)[:_MOST_LISTED])
    hidden = len(names) - _MOST_LISTED
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def require_known(what: str, name: object, known: Collection[str]) -> None:
    """Refuse a name that is not among the known ones, and suggest the nearest."""
    if isinstance(name, str) and name in known:
        return
    by_folded = {choice.casefold(): choice for choice in known}
    nearest = get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    raise InputError(f"There is no {what} {name!r}.{hint} The choices are {listed(known)}.")
