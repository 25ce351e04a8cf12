"""A summary as HTML that runs no script and loads nothing."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from fairbound.report import layout, words
from fairbound.report.blocks import COLOURS, MUTED, Summary

_TAGS = {
    "name": Markup("<bdi>{}</bdi>"),
    "quoted": Markup('<bdi class="name">{}</bdi>'),
    "interval": Markup('<span class="interval">{}</span>'),
}


def page(summary: Summary) -> str:
    """A whole document."""
    return _templates().get_template("page.html").render(summary=summary)


def fragment(summary: Summary) -> str:
    """One element, whose styles reach nothing around it, for a notebook."""
    return _templates().get_template("report.html").render(summary=summary)


def _styled(text: str) -> Markup:
    runs = words.parts(text)
    return Markup().join(_TAGS[style].format(run) if style else escape(run) for style, run in runs)


def _colour(position: int | None) -> str:
    return MUTED if position is None else COLOURS[position % len(COLOURS)]


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("fairbound.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        styled=_styled, plain=words.plain, colour=_colour, kind=lambda block: type(block).__name__
    )
    templates.globals.update(layout=layout, words=words)
    return templates
