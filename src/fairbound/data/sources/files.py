"""Find the files that a path, glob, folder or list stands for, and read them as one table."""

import glob
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from fairbound.data.cells.columns import Raw, as_arrow, read_column
from fairbound.data.cells.values import Reading
from fairbound.data.options import Options
from fairbound.data.sources.formats import read_file
from fairbound.data.sources.table import Table
from fairbound.errors import InputError, listed

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """`partition` holds the columns given by subfolders such as `year=2020` of a named folder."""

    path: Path
    partition: tuple[tuple[str, str], ...] = ()


def find_files(data: Any) -> list[File] | None:
    """The files that `data` stands for, or None if it is not made of paths."""
    entries = data if isinstance(data, list | tuple) and data else [data]
    if not all(isinstance(entry, str | os.PathLike) for entry in entries):
        return None
    files = [file for entry in entries for file in _expand(Path(entry).expanduser())]
    if len({file.path.resolve() for file in files}) < len(files):
        raise InputError("A file is named twice, so its rows would count twice.")
    return files


def _expand(path: Path) -> list[File]:
    if os.path.isdir(path):  # noqa: PTH112  # Unlike Path, this takes a name that is too long.
        inside = [found.relative_to(path) for found in sorted(path.rglob("*")) if found.is_file()]
        files = [
            File(path / found, _partition(found))
            for found in inside
            if not any(part.startswith((".", "_")) for part in found.parts)
        ]
        if not files:
            raise InputError(f"The folder {str(path)!r} holds no files.")
        return files
    if os.path.exists(path):  # noqa: PTH110
        return [File(path)]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if files := [File(match) for match in matches if match.is_file()]:
        return files
    beside = glob.glob("*", root_dir=path.parent)  # noqa: PTH207
    nearest = get_close_matches(path.name, beside, n=1)
    hint = f" Did you mean {str(path.parent / nearest[0])!r}?" if nearest else ""
    raise InputError(f"There is no file {str(path)[:300]!r}.{hint}")


def _partition(relative: Path) -> tuple[tuple[str, str], ...]:
    pairs = (unquote(folder).partition("=") for folder in relative.parent.parts if "=" in folder)
    return tuple((key, "" if value == _NULL_PARTITION else value) for key, _, value in pairs)


def read_files(files: Sequence[File], options: Options) -> Table:
    """The files' rows as one table. Columns are matched by name."""
    tables = [_with_partition(read_file(file.path, options), file) for file in files]
    first = tables[0]
    if len(tables) == 1:
        return first
    require_same_columns({f.path: table.names for f, table in zip(files, tables, strict=True)})
    alike = len({table.decimal for table in tables}) == 1
    fetch = Table.__getitem__ if alike else _without_decimal_commas
    return Table(
        first.names,
        sum(table.length for table in tables),
        lambda place: _joined([fetch(table, first.names[place]) for table in tables]),
        tuple(dict.fromkeys(note for table in tables for note in table.notes)),
        first.decimal if alike else ".",
    )


def _without_decimal_commas(table: Table, name: str) -> Raw:
    """Where files differ in their decimal mark, each one's numbers are read before they meet."""
    if table.decimal == ".":
        return table[name]
    values = read_column(table[name], Reading(usual_decimal=table.decimal))
    if values.kind != "number":
        return table[name]
    return pa.array([*values.names(), ""]).take(as_arrow(values.index))


def require_same_columns(names: Mapping[Path, Sequence[str]]) -> None:
    """Refuse files that are not parts of one table."""
    first, *others = names
    for path in others:
        if odd := sorted(set(names[path]) ^ set(names[first])):
            raise InputError(
                f"{first.name} and {path.name} cannot be read as one table: "
                f"only one of them has {listed(odd)}."
            )


def _with_partition(table: Table, file: File) -> Table:
    extra = {key: value for key, value in file.partition if key not in table.names}
    if not extra:
        return table
    names = (*table.names, *extra)

    def column(place: int) -> Raw:
        name = names[place]
        return pa.repeat(extra[name], table.length) if name in extra else table.column(place)

    return Table(names, table.length, column, table.notes, table.decimal)


def _joined(parts: list[Raw]) -> Raw:
    """Parts of different types meet as text, which is then typed as a whole."""
    parts = [as_arrow(part) if isinstance(part, np.ndarray) else part for part in parts]
    if nested := [part.type for part in parts if pa.types.is_nested(part.type)]:
        return pa.nulls(sum(map(len, parts)), nested[0])
    if len({part.type for part in parts}) > 1:
        parts = [part.cast(pa.large_string()) for part in parts]
    chunks = [chunk for part in parts for chunk in getattr(part, "chunks", [part])]
    return pa.chunked_array(chunks, parts[0].type)
