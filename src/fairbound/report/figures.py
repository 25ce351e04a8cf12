"""Charts as Matplotlib figures, which users can restyle and save. No global setting is touched."""

import io
from collections.abc import Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, PercentFormatter

from fairbound.errors import InputError, require_known
from fairbound.files import PathLike, write_atomically
from fairbound.report.blocks import COLOURS, MUTED, Bars, Gallery, Plane, Summary
from fairbound.report.layout import Plot
from fairbound.report.words import plain, shortened

_MOST_CHARTS = 12


class _NotebookFigure(Figure):
    """A figure that a notebook shows even though pyplot has never heard of it."""

    def _repr_png_(self) -> bytes:
        return _rendered(self, "png")


def new_figure(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = (5.2, 3.8)
) -> tuple[Figure, list[Axes]]:
    """A figure in the report's style, and its axes row by row. `panel` is in inches."""
    figure = _NotebookFigure((panel[0] * columns, panel[1] * rows), layout="constrained")
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    for axes in panels:
        axes.set_prop_cycle(color=COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(MUTED)
        axes.tick_params(color=MUTED, labelsize=9)
        axes.grid(color="#e6e9ed", linewidth=0.8)
        axes.set_axisbelow(True)
    return figure, panels


def literal(text: str) -> str:
    """Text that Matplotlib will not read as a formula."""
    return plain(text).replace("$", r"\$")


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a PNG, SVG or PDF file, by the path's ending."""
    ending = Path(path).suffix.lower()
    require_known("picture format", ending, (".png", ".svg", ".pdf"))
    write_atomically(path, _rendered(figure, ending[1:]))


def draw(summary: Summary) -> Figure:
    """The summary's first charts, two to a row."""
    charts = list(_charts(summary))[:_MOST_CHARTS]
    if not charts:
        raise InputError("This result has no chart. Its numbers are in `to_frame()`.")
    figure, panels = new_figure((len(charts) + 1) // 2, min(len(charts), 2), panel=(6.2, 4.2))
    for axes, chart in zip(panels, charts, strict=False):
        axes.set_title(literal(chart.title), loc="left", fontsize=11)
        if isinstance(chart, Bars):
            _draw_bars(axes, chart)
        else:
            _draw_plane(axes, chart)
    for axes in panels[len(charts) :]:
        axes.remove()
    return figure


def _rendered(figure: Figure, form: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=form, dpi=150)
    return picture.getvalue()


def _charts(summary: Summary) -> Iterator[Bars | Plane]:
    for section in summary.sections:
        for block in section.blocks:
            for chart in block.charts if isinstance(block, Gallery) else [block]:
                if isinstance(chart, Bars | Plane):
                    yield chart


def _draw_bars(axes: Axes, chart: Bars) -> None:
    bars, places = chart.bars, range(len(chart.bars))
    colours = [COLOURS[chart.colour] if bar.clear else MUTED for bar in bars]
    axes.barh(places, [bar.value for bar in bars], height=0.62, color=colours, alpha=0.8)
    axes.hlines(places, [bar.low for bar in bars], [bar.high for bar in bars], color="black")
    axes.set_yticks(places, [literal(shortened(plain(bar.name), 28)) for bar in bars])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: chart.format(value)))
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y", visible=False)
    axes.invert_yaxis()


def _draw_plane(axes: Axes, chart: Plane) -> None:
    for curve in chart.curves:
        colour = COLOURS[curve.colour]
        axes.fill_between(curve.x, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
        axes.plot(
            curve.x,
            curve.y,
            (".-", ".--")[curve.colour % 2],
            color=colour,
            label=literal(curve.name),
        )
    if chart.level:
        axes.axhline(chart.level[1], color=MUTED, linestyle=":", label=literal(chart.level[0]))
    for dot in chart.dots:
        colour = MUTED if dot.colour is None else COLOURS[dot.colour]
        axes.plot(dot.x_span, [dot.y] * 2, [dot.x] * 2, dot.y_span, color=colour, linewidth=0.8)
        axes.plot(dot.x, dot.y, "o", color=colour, markersize=5)
    for label in (one for one in Plot.of(chart).labels(chart.dots) if not one.crowded):
        axes.annotate(
            literal(label.text),
            (label.dot.x, label.dot.y),
            (0.6 * label.shift[0], -0.6 * label.shift[1]),
            textcoords="offset points",
            ha={"start": "left", "middle": "center", "end": "right"}[label.anchor],
            fontsize=8,
        )
    axes.set(xlabel=literal(chart.x_title), ylabel=literal(chart.y_title))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    if chart.curves:
        axes.legend(frameon=False, fontsize=9)
