"""Tidy, compare and print the values that people type."""

import re
import unicodedata
from collections.abc import Collection

_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_MISSING = frozenset(
    (
        *("", "?", ".", "..", "-", "--", "–", "—"),
        *("na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "(missing)", "\\n"),
        *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    )
)
# These are real answers in a column of words, such as a religion, but not among numbers.
MISSING_AMONG_NUMBERS = frozenset(("none", "nil", "missing", "unknown"))
_DIGITS_AND_SIGNS = re.compile(r"[\W\d年月日]*")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u3000]")
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def tidy(word: str) -> str:
    """Without padding, and with one form for each accent and space, and for a number's digits."""
    if word.isascii() and "\0" not in word:
        return word.strip()
    plain = unicodedata.normalize("NFKC", word)
    # Words keep their spelling, such as m² or a full-width bracket, since they are shown.
    if not _DIGITS_AND_SIGNS.fullmatch(plain):
        plain = _ODD_SPACE.sub(" ", unicodedata.normalize("NFC", word))
    return plain.translate(_INVISIBLE).strip()


def folded(word: str) -> str:
    """The same for words that differ only in letter case or spacing, and for 1 and 1.0."""
    key = "".join(unicodedata.normalize("NFKC", tidy(word)).split()).casefold()
    whole = _WHOLE_WITH_POINT.fullmatch(key)
    return whole[1] if whole else key


def spelled(value: object) -> str:
    """A value as text, with whole numbers written without a point."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    text = "" if value is None else str(value)
    # Half of a surrogate pair can be neither stored in Arrow nor printed.
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def missing_marks(words: Collection[str], extra: Collection[str]) -> set[str]:
    """Those of a column's tidy words that mean "no value". `extra` holds further folded marks."""
    marks = {word for word in words if len(word) < 10 and word.casefold() in _MISSING}
    if "+" in words:
        marks.discard("-")
    if "NA" in marks:
        # Among codes such as EU and AS, NA is North America or Namibia.
        others = [word for word in words if word not in marks]
        if len(others) > 1 and all(len(w) == 2 and w.isalpha() and w.isupper() for w in others):
            marks.discard("NA")
    return marks | {word for word in words if folded(word) in extra} if extra else marks
