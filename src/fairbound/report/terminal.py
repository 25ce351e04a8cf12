"""A summary in brief, for a terminal or a `repr`."""

import io
from collections.abc import Iterable, Iterator

from rich import box
from rich import table as rich_table
from rich.console import Console, Group, RenderableType
from rich.text import Text

from fairbound.report.blocks import Bullets, Paragraph, Summary, Table, Terms
from fairbound.report.words import compact, parts

_WIDTH = 100
_STYLES = {None: "", "name": "", "quoted": "cyan", "interval": "dim"}


def show(summary: Summary) -> None:
    """Print to standard output. Warnings are left to the caller, who has standard error."""
    console = Console(highlight=False)
    if console.is_terminal:
        console.width = min(console.width, _WIDTH)
        console.print(Group(*_lines(summary)))
    else:
        print(_uncoloured(_lines(summary)))


def as_text(summary: Summary) -> str:
    """The same without colour, and with the warnings."""
    warnings = [_text(f"Warning: {warning}") for warning in summary.warnings]
    return _uncoloured([*_lines(summary), *warnings])


def _uncoloured(lines: Iterable[RenderableType]) -> str:
    page = io.StringIO()
    Console(file=page, width=_WIDTH, color_system=None, force_jupyter=False).print(Group(*lines))
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def _lines(summary: Summary) -> Iterator[RenderableType]:
    yield _text(summary.title, "bold")
    if summary.facts:
        yield _text(" · ".join(summary.facts), "dim")
    if summary.findings:
        yield Text()
        yield _hanging([("•", finding.text) for finding in summary.findings])
    for section in summary.sections:
        for block in section.brief:
            yield Text()
            yield from _block(block)


def _block(block: Paragraph | Bullets | Terms | Table) -> Iterator[RenderableType]:
    match block:
        case Paragraph():
            yield _text(block.text, "dim" if block.aside else "")
        case Bullets():
            yield _hanging([("•", item) for item in block.items])
        case Terms():
            if block.title:
                yield _text(block.title, "bold")
            yield _hanging(list(block.entries))
        case Table():
            yield _text(block.title, "bold")
            yield _table(block)
            if block.note:
                yield _text(block.note, "dim")


def _table(block: Table) -> rich_table.Table:
    table = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="")
    for position, heading in enumerate(block.head):
        words = position < block.text_columns
        table.add_column(_text(heading), justify="left" if words else "right", overflow="fold")
    for row in block.rows:
        table.add_row(*(_text(compact(cell)) for cell in row))
    return table


def _hanging(entries: list[tuple[str, str]]) -> rich_table.Table:
    grid = rich_table.Table.grid(padding=(0, 1))
    grid.add_column(overflow="fold")
    grid.add_column(overflow="fold")
    for mark, text in entries:
        grid.add_row(_text(mark), _text(text))
    return grid


def _text(text: str, style: str = "") -> Text:
    """Rich reads no markup in a `Text`, so a column named `[red]` stays as it is."""
    runs = ((f"“{run}”" if kind == "quoted" else run, _STYLES[kind]) for kind, run in parts(text))
    return Text.assemble(*runs, style=style)
