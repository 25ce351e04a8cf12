"""Checks of the numbers that the studies take."""

from numbers import Integral, Real

from fairbound.errors import InputError


def require_count(name: str, value: object, *, least: int = 1, most: int | None = None) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    count = int(value) if isinstance(value, Integral) and not isinstance(value, bool) else None
    if count is None or count < least or (most is not None and count > most):
        reach = "up" if most is None else f"to {most:,}"
        raise InputError(f"{name} must be a whole number from {least} {reach}, not {value!r}.")


def require_share(name: str, value: object, *, ends: bool) -> None:
    """Refuse anything but a number between 0 and 1; `ends` allows 0 and 1 themselves."""
    if not (isinstance(value, Real) and (0 < float(value) < 1 or (ends and value in (0, 1)))):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise InputError(f"{name} must be a number {span}, not {value!r}.")
