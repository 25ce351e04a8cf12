"""Numbers and users' names, as words.

Text is plain strings throughout. Three pairs of control characters mark its parts, so that each
medium can style them: a name, a name within a sentence, and an interval. Users' text has its own
control characters spelt out on the way in, so it can neither forge a mark nor steer a terminal.
"""

import math
import re
from collections.abc import Iterator, Sequence

from fairbound.report.blocks import Document, Format

_MARKS = {"name": "\x11", "quoted": "\x12", "interval": "\x13"}
_STYLES = {mark: style for style, mark in _MARKS.items()}
_MARKED = re.compile("([\x11-\x13])(.*?)\x14", re.DOTALL)
_POSITIVE_SPAN = re.compile("(\x13[(][0-9.,]+) to ")
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_NAME = 60


def visible(text: object) -> str:
    """The text, with characters that move a cursor or reverse a line written as escapes."""
    return _UNSAFE.sub(lambda found: ascii(found.group())[1:-1], str(text))


def shortened(text: str, longest: int = _LONGEST_NAME) -> str:
    """The text with its middle cut out if it is too long: names often differ only at the end."""
    if len(text) <= longest:
        return text
    tail = longest // 3
    return f"{text[: longest - tail - 1]}…{text[-tail:]}"


def _marked(style: str, text: str) -> str:
    return f"{_MARKS[style]}{text}\x14"


def name(text: object, *, whole: bool = False) -> str:
    """A user's name for a column or value, where it stands alone."""
    return _marked("name", visible(text if whole else shortened(str(text))))


def quoted(text: object) -> str:
    """A user's name for a column or value, within a sentence."""
    return _marked("quoted", visible(shortened(str(text))))


def parts(text: str) -> Iterator[tuple[str | None, str]]:
    """Yield (style, run of text), where the style is a kind of mark or None."""
    pieces = _MARKED.split(text)
    yield None, visible(pieces[0])
    for mark, inside, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        yield _STYLES[mark], visible(inside)
        yield None, visible(after)


def plain(text: str) -> str:
    """The text for a medium that has no styles."""
    return "".join(f"“{run}”" if style == "quoted" else run for style, run in parts(text))


def joined(items: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, cutting a long list short."""
    shown = list(items) if len(items) <= most else [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted_list(names: Sequence[object], most: int = 6) -> str:
    return joined([quoted(one) for one in names], most)


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def decimal(value: float, places: int) -> str:
    return f"{value:z,.{places}f}".replace("-", "−")


def percent(share: float) -> str:
    return f"{points(share)}%"


def fine_percent(share: float) -> str:
    return f"{decimal(100 * share, 2)}%"


def points(share: float) -> str:
    """A difference of shares, in percentage points."""
    return decimal(100 * share, 1)


def level(share: float) -> str:
    """A chosen gap in percentage points, without trailing zeros."""
    return f"{100 * share:z.3g}"


def bits(value: float) -> str:
    return decimal(value, 4)


def digits_for(values: Sequence[float]) -> Format:
    """A format that shows the largest of these values to at least three digits."""
    largest = max(map(abs, values), default=0.0)
    places = min(max(4, 2 - math.floor(math.log10(largest))), 8) if largest > 1e-8 else 4
    return lambda value: decimal(value, places)


def span(low: float, high: float, show: Format) -> str:
    return _marked("interval", f"({show(low).removesuffix('%')} to {show(high)})")


def compact(text: str) -> str:
    """The text with `(1 to 2)` as `(1–2)`. A dash beside a minus sign would be misread."""
    return _POSITIVE_SPAN.sub("\\1–", text)


def estimate(entry: Document, show: Format, *, key: str = "value", unit: str = "") -> str:
    """`12.3% (11.0 to 13.6%)`, from an entry that has a `low` and a `high`."""
    return f"{show(entry[key])}{unit} {span(entry['low'], entry['high'], show)}"
