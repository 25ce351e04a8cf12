"""A result read back from its JSON, which shows as the original did, without the data."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from fairbound.analyses.result import SCHEMA_VERSION, Result
from fairbound.errors import InputError
from fairbound.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

# Where a result keeps its main table, and what the levels of keys above its records stand for.
_TABLES = {
    "impacts": ("measure", "column"),
    "points": (),
    "scenarios": (),
    "sets": (),
    "tests": (),
    "models": ("model",),
    "interactions": ("measure",),
    "advice": ("criterion",),
}


@dataclass(frozen=True, repr=False)
class Saved(Result):
    """`document` is the original's `to_dict()`."""

    kind = "saved"
    document: Mapping[str, Any]

    def content(self) -> dict[str, Any]:
        return dict(self.document)

    def to_dict(self) -> dict[str, Any]:
        return self.content()

    def to_frame(self) -> "pd.DataFrame":
        """The main table, with nested keys joined by dots."""
        import pandas as pd

        for key, levels in _TABLES.items():
            if key in self.document:
                return pd.json_normalize(list(_records(self.document[key], levels)), max_level=1)
        return pd.json_normalize(self.content())


def _records(value: Any, levels: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    if levels:
        for key, inner in value.items():
            yield from ({levels[0]: key, **record} for record in _records(inner, levels[1:]))
    else:
        yield from value if isinstance(value, list) else [value]


def load(path: PathLike) -> Saved:
    """Read a result that `to_json`, `--json` or `--out` saved.

    >>> import pathlib, tempfile
    >>> import fairbound as fb
    >>> result = fb.attribute(fb.datasets.adult(), label="income", sensitive="sex", features="race")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     text = result.to_json(path := pathlib.Path(folder, "impacts.json"))
    ...     fb.load(path).to_html() == result.to_html()
    True
    """
    file, name = Path(path).expanduser(), repr(os.fspath(path))
    try:
        document = json.loads(file.read_bytes(), parse_constant=_refuse)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON ({error}). Save a result with --json.") from error
    if not isinstance(document, dict) or not {"schema_version", "kind"} <= document.keys():
        raise InputError(f"{name} is not a fairbound result. Save one with --json.")
    if document["schema_version"] != SCHEMA_VERSION:
        raise InputError(
            f"{name} has schema version {document['schema_version']!r}, and this fairbound reads "
            f"version {SCHEMA_VERSION}."
        )
    saved = Saved({"inputs": [file.resolve()], "warnings": document.get("warnings", [])}, document)
    try:
        saved.to_html()
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{name} is damaged or was edited: {error!r}.") from error
    return saved


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is no number")
