"""Checks of the arguments that several analyses and studies take."""

from collections.abc import Iterable
from numbers import Integral, Real

from fairbound.errors import InputError


def check_share(what: str, value: object, *, ends: bool = True) -> float:
    """A number from 0 to 1. Without `ends`, those two are refused."""
    if isinstance(value, Real) and not isinstance(value, bool):
        share = float(value)
        if 0 < share < 1 or (ends and share in (0, 1)):
            return share
    span = "from 0 to 1" if ends else "above 0 and below 1"
    raise InputError(f"{what} must be a number {span} (0.05 is 5%), not {value!r}.")


def require_count(name: str, value: object, *, least: int = 1, most: int | None = None) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    count = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if count is None or count < least or (most is not None and count > most):
        reach = "up" if most is None else f"to {most:,}"
        raise InputError(f"{name} must be a whole number from {least} {reach}, not {value!r}.")


def check_names(option: str, names: object) -> list[str]:
    """One column name or several, as a list."""
    found = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in found):
        raise InputError(f"{option} takes column names as text, not {names!r}.")
    return [str(name) for name in found]
