"""Where things go in the page's charts.

Positions are percentages of the plot, so a chart stretches with the page while its text keeps its
size, and the browser, which has the fonts, sets every name.
"""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairbound.report.blocks import Bar, Curve, Dot, Plane
from fairbound.report.words import plain, shortened

PLOT_HEIGHT = 280
_WIDE, _NARROW = 600, 270
_LETTER, _LINE, _CLEARANCE = 6.8, 14, 8
_MOST_LABELS, _LONGEST_LABEL = 14, 24

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Axis:
    """A range, from its first tick to its last."""

    ticks: tuple[float, ...]

    @classmethod
    def over(cls, values: Iterable[float]) -> "Axis":
        """Round ticks that span these shares."""
        ordered = sorted(values)
        least, most = ordered[0], max(ordered[-1], ordered[0] + 0.002)
        decade = 10.0 ** math.floor(math.log10((most - least) / 6))
        step = next(k * decade for k in (1, 2, 5, 10) if 6 * k * decade >= most - least)
        first, last = math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9)
        return cls(tuple(tick * step for tick in range(first, last + 1)))

    @classmethod
    def around(cls, bars: Sequence[Bar]) -> "Axis":
        """The tightest range that holds zero and the bars, which print their own values."""
        ends = [0.0, *(end for bar in bars for end in (bar.value, bar.low, bar.high))]
        return cls((min(ends), max(*ends, 1e-9)))

    def at(self, value: float) -> float:
        return round(100 * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 2)


@dataclass(frozen=True)
class Label:
    """A dot's name, `shift` pixels from it. A `crowded` one has no room on a narrow page."""

    dot: Dot
    text: str
    anchor: str
    shift: tuple[float, float]
    crowded: bool


@dataclass(frozen=True)
class Plot:
    """A plane's axes. SVG measures y from the top."""

    across: Axis
    up: Axis

    @classmethod
    def of(cls, plane: Plane) -> "Plot":
        xs = [0.0, *(x for curve in plane.curves for x in curve.x), *(d.x for d in plane.dots)]
        ys = [y for curve in plane.curves for y in (*curve.low, *curve.high, *curve.y)]
        ys += [y for dot in plane.dots for y in (dot.y, *dot.y_span)]
        if not plane.curves:
            xs += [x for dot in plane.dots for x in dot.x_span]
            ys.append(0.0)
        return cls(Axis.over(xs), Axis.over([*ys, plane.level[1]] if plane.level else ys))

    def x(self, value: float) -> float:
        return min(max(self.across.at(value), 0), 100)

    def y(self, value: float) -> float:
        return round(100 - self.up.at(value), 2)

    def line(self, curve: Curve) -> str:
        return self._path(curve.x, curve.y)

    def band(self, curve: Curve) -> str:
        return self._path([*curve.x, *curve.x[::-1]], [*curve.high, *curve.low[::-1]])

    def _path(self, xs: Sequence[float], ys: Sequence[float]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in zip(xs, ys, strict=True))

    def labels(self, dots: Sequence[Dot]) -> list[Label]:
        """Name each dot in turn on its first free side, and leave it unnamed if it has none."""
        taken = {
            width: [self._box(dot, width, "middle", (0, 4), 8) for dot in dots]
            for width in (_WIDE, _NARROW)
        }
        labels = []
        for dot in [dot for dot in dots if dot.name and dot.colour is not None][:_MOST_LABELS]:
            text = shortened(plain(dot.name), _LONGEST_LABEL)
            length = _LETTER * sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
            choices = []
            for anchor, shift in _SIDES:
                boxes = {width: self._box(dot, width, anchor, shift, length) for width in taken}
                free = {w: box for w, box in boxes.items() if _fits(box, w, taken[w])}
                if _WIDE in free:
                    choices.append((Label(dot, text, anchor, shift, _NARROW not in free), free))
            if choices:
                label, free = min(choices, key=lambda choice: choice[0].crowded)
                labels.append(label)
                for width, box in free.items():
                    taken[width].append(box)
        return labels

    def _box(
        self, dot: Dot, width: int, anchor: str, shift: tuple[float, float], length: float
    ) -> Box:
        left = self.x(dot.x) * width / 100 + shift[0] - length * _ANCHORS[anchor]
        baseline = self.y(dot.y) * PLOT_HEIGHT / 100 + shift[1]
        return left, baseline - min(length, _LINE - 3), left + length, baseline + 1


_ANCHORS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_SIDES = [
    (anchor, (sign * _CLEARANCE, down))
    for down in (-_CLEARANCE + 1, _LINE + 2, 4)
    for anchor, sign in (("start", 1), ("end", -1))
] + [("middle", (0, -_CLEARANCE - 2)), ("middle", (0, _LINE + 4))]


def _fits(box: Box, width: int, taken: Sequence[Box]) -> bool:
    left, top, right, bottom = box
    inside = left >= 0 and right <= width + _CLEARANCE and top >= -_LINE and bottom <= PLOT_HEIGHT
    return inside and not any(
        left < other[2] and other[0] < right and top < other[3] and other[1] < bottom
        for other in taken
    )
