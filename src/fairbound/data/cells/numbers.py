"""Read numbers as spreadsheets and accountants write them."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

# Fifteen digits is what a float keeps, and a leading zero marks a code, such as a postcode.
_WHOLE = r"(0|[1-9][0-9]{0,14})"
_EXPONENT = r"([eE][-+]?[0-9]{1,2})?"
# What Arrow and every engine can cast without help, under each decimal mark.
PLAIN = {".": rf"^-?{_WHOLE}(\.[0-9]+)?{_EXPONENT}$", ",": rf"^-?{_WHOLE}$"}

_GROUPING = {".": ", '’", ",": ". '’"}
_NOTATIONS = {
    mark: re.compile(
        rf"(({_WHOLE}|[1-9]\d{{0,2}}([{grouping}]\d{{2,3}})*[{grouping}]\d{{3}})([{mark}]\d*)?"
        rf"|[{mark}]\d+)([eE][-+]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}
_TO_PLAIN = {mark: str.maketrans(mark, ".", grouping) for mark, grouping in _GROUPING.items()}
_DECORATION = " $€£¥₹%"
_PADDED_CODE = re.compile(r"0\d+")
_MEASUREMENT = re.compile(r"(.*\d) ?([^\W\d_]{1,12})")


def read_number(word: str, decimal: str) -> float:
    """The number that a tidy word spells, or NaN.

    >>> [read_number(word, ",") for word in ("1.234,5", "(12)", "7 %")]
    [1234.5, -12.0, 0.07]
    """
    body, scale = word.replace("−", "-").strip(_DECORATION), 1.0
    if body[:1] == "(" and body[-1:] == ")":
        body, scale = body[1:-1], -1.0
    elif body[:1] in ("-", "+"):
        body, scale = body[1:], -1.0 if body[0] == "-" else 1.0
    elif body[-1:] == "-":
        body, scale = body[:-1], -1.0
    body = body.strip(_DECORATION)
    if not _NOTATIONS[decimal].fullmatch(body):
        return math.nan
    number = scale * float(body.translate(_TO_PLAIN[decimal])) / (100 if "%" in word else 1)
    return number if math.isfinite(number) else math.nan


def is_number(word: str) -> bool:
    """Whether a tidy word is a number under either decimal mark."""
    return any(not math.isnan(read_number(word, mark)) for mark in ".,")


def likeliest_decimal(words: Iterable[str], default: str) -> str:
    """The decimal mark that reads more of the words. `1,234` alone tells nothing."""
    lead = sum(
        math.isnan(read_number(word, ",")) - math.isnan(read_number(word, "."))
        for word in words
        if "," in word or "." in word
    )
    return default if lead == 0 else "." if lead > 0 else ","


def split_measure(word: str) -> tuple[str, str | None]:
    """A tidy word's amount, and what that is measured in, if it ends in letters.

    >>> split_measure("36 Months"), split_measure("1 month"), split_measure("36")
    (('36', 'month'), ('1', 'month'), ('36', None))
    """
    if (found := _MEASUREMENT.fullmatch(word)) is None:
        return word, None
    measure = found[2].lower()
    return found[1], measure.removesuffix("s") if len(measure) > 2 else measure


def as_written(single: float) -> float:
    """The shortest decimal that a 32-bit float stands for. A whole number keeps its digits."""
    return single if single.is_integer() else float(str(np.float32(single)))


def has_padded_codes(words: Sequence[str]) -> bool:
    """Whether some word is digits after a leading zero, which no quantity is written with."""
    return any(word[:1] == "0" and _PADDED_CODE.fullmatch(word) for word in words)
