"""Read dates and times in their usual spellings, as days since 1970."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

EPOCH = datetime(1970, 1, 1)
SECONDS_A_DAY = 86_400

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:letters]: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for letters in (3, 4, len(name))
}
_TIME = re.compile(
    r"(?:T|,? +|:)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?"
    r" ?(?:Z|UTC|GMT|([-+])(\d\d):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2}|[a-z]{3,9})[-/.月](\d{1,2})日?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)")
_DAY_AND_NAME = re.compile(r"(\d{1,2})(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?[-/, ]*(\d{4}|\d\d)")
_NAME_AND_DAY = re.compile(r"([a-z]{3,9})\.?[-/ ](?:(\d{1,2})(?:st|nd|rd|th)?[-/, ]+)?(\d{4})")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)")


def read_date(word: str, *, day_first: bool) -> float:
    """The days from 1970 to a date or time, in UTC where it names a zone; or NaN.

    >>> [read_date(word, day_first=True) for word in ("3/1/1970", "Jan 3, 1970 12:00 PM")]
    [2.0, 2.5]
    """
    time = _TIME.search(word) if ":" in word else None
    if time is None:
        return _read_day(word, day_first)
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = time.groups()
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours)
    clock = 3600 * hour + 60 * int(minutes) + float(seconds or 0)
    if sign:
        clock -= int(sign + "1") * (3600 * int(zone_hours) + 60 * int(zone_minutes or 0))
    return (_read_day(word[: time.start()], day_first) * SECONDS_A_DAY + clock) / SECONDS_A_DAY


@lru_cache(maxsize=2**16)
def _read_day(word: str, day_first: bool) -> float:
    parts = _year_month_day(_WEEKDAY.sub("", word.lower()), day_first)
    if parts is None:
        return math.nan
    year, month, day = parts
    # Two-digit years follow the POSIX rule: 69 is 1969 and 68 is 2068.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        found = date(century + int(year), _MONTH_NUMBERS.get(month) or int(month), int(day))
    except ValueError:
        return math.nan
    return float((found - EPOCH.date()).days)


def _year_month_day(word: str, day_first: bool) -> tuple[str, str, str] | None:
    if found := _YEAR_FIRST.fullmatch(word):
        return found[1], found[2], found[3]
    if found := _YEAR_LAST.fullmatch(word):
        # Nobody who writes dates with dots puts the month first.
        month, day = (3, 1) if day_first or found[2] == "." else (1, 3)
        return found[4], found[month], found[day]
    if found := _DAY_AND_NAME.fullmatch(word):
        return found[3], found[2], found[1]
    if found := _NAME_AND_DAY.fullmatch(word):
        return found[3], found[1], found[2] or "1"
    if found := _YEAR_AND_MONTH.fullmatch(word):
        return found[1], found[2], "1"
    return None


def likeliest_day_first(words: Sequence[str]) -> bool | None:
    """Whether the day comes first, or None if both orders fit and give different dates."""
    lead, differ = 0, False
    for word in words:
        if word[:4].isdecimal():
            continue
        one, other = read_date(word, day_first=True), read_date(word, day_first=False)
        lead += math.isnan(other) - math.isnan(one)
        differ |= abs(one - other) > 0
    return None if lead == 0 and differ else lead > 0


def spell_date(days: float) -> str:
    """Days since 1970 as an ISO date, with the time unless it is midnight."""
    moment = EPOCH + timedelta(seconds=round(days * SECONDS_A_DAY, 3))
    return moment.isoformat(" ").removesuffix(" 00:00:00")
