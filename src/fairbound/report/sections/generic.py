"""Tables for a result that has no section of its own, laid out by the shape of its JSON."""

from collections.abc import Iterator, Mapping
from typing import Any

from fairbound.report.blocks import Document, Section, Table, Terms
from fairbound.report.words import estimate, name, visible

_BRIEF_BLOCKS, _BRIEF_ROWS, _MOST_LISTED = 12, 40, 8
_ABOUT = {
    *("schema_version", "kind", "rows", "label", "sensitive", "groups", "labels", "favorable"),
    *("favorable_named", "weight", "weight_kind", "unit", "players", "columns", "estimator"),
    *("estimator_reason", "seed", "warnings", "sizes", "withheld", "flags"),
}


def generic_section(document: Document) -> Section:
    content = {key: value for key, value in document.items() if key not in _ABOUT}
    blocks = list(_blocks("", content))
    return Section("Results", blocks, [_cut(block) for block in blocks[:_BRIEF_BLOCKS]])


def _blocks(title: str, value: Any) -> Iterator[Table | Terms]:
    keyed = isinstance(value, Mapping)
    entries = dict(value) if keyed else dict(enumerate(value, 1))
    if title and all(_is_record(entry) for entry in entries.values()):
        fields = list(dict.fromkeys(field for entry in entries.values() for field in entry))
        rows = [
            [name(key)] * keyed + [_cell(entry.get(field)) for field in fields]
            for key, entry in entries.items()
        ]
        yield Table(title, [""] * keyed + [name(field) for field in fields], rows)
        return
    cells = [(name(key), _cell(entry)) for key, entry in entries.items() if _is_cell(entry)]
    if cells:
        yield Terms(title, cells)
    for key, entry in entries.items():
        if not _is_cell(entry):
            yield from _blocks(f"{title} / {name(key)}" if title else name(key), entry)


def _is_cell(value: Any) -> bool:
    if isinstance(value, Mapping):
        return value.keys() == {"value", "low", "high"} or not value
    return not isinstance(value, list) or not any(isinstance(v, Mapping | list) for v in value)


def _is_record(value: Any) -> bool:
    return isinstance(value, Mapping) and all(map(_is_cell, value.values()))


def _cell(value: Any) -> str:
    if isinstance(value, Mapping):
        return estimate(value, _cell) if value else ""
    if isinstance(value, list):
        return ", ".join(map(_cell, value[:_MOST_LISTED])) + ", …" * (len(value) > _MOST_LISTED)
    if isinstance(value, float):
        return f"{value:z.4g}"
    return "–" if value is None else visible(value)


def _cut(block: Table | Terms) -> Table | Terms:
    if isinstance(block, Terms) or len(block.rows) <= _BRIEF_ROWS:
        return block
    note = f"{len(block.rows) - _BRIEF_ROWS} more rows are in the JSON and the page."
    return Table(block.title, block.head, block.rows[:_BRIEF_ROWS], note=note)
