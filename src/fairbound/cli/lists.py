"""List options, which take commas, repeats or both."""

import csv
from collections.abc import Iterable
from typing import Annotated

from cyclopts import Parameter

from fairbound.errors import InputError

Listed = Annotated[tuple[str, ...], Parameter(metavar="A,B")]
"""The type of a list option. Unless it lists columns, pass it to `words` or `numbers`."""


def words(tokens: Iterable[str]) -> list[str]:
    """Split at commas. Double quotes, as in CSV, keep a comma within a word."""
    rows = (row for token in tokens for row in csv.reader([token], skipinitialspace=True))
    return [word for row in rows for word in row if word]


def number(option: str, word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise InputError(f"{option} takes numbers, such as 0.05, not {word!r}.") from None


def numbers(option: str, tokens: Iterable[str]) -> list[float]:
    return [number(option, word) for word in words(tokens)]


def assignments(option: str, tokens: Iterable[str], example: str) -> dict[str, str]:
    """Read each `NAME=VALUE`. The last equals sign divides them."""
    found = {}
    for token in tokens:
        name, _, value = token.rpartition("=")
        if not name or not value:
            raise InputError(f"{token!r} has no name or no value. Write {option} {example}.")
        if name in found:
            raise InputError(f"{option} names {name!r} twice.")
        found[name] = value
    return found
