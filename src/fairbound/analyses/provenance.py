"""What someone needs to repeat an audit: the data's digest, the versions and the command."""

import csv
import io
import os
import platform
import shlex
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from fairbound import __version__
from fairbound.analyses.fit import Fit

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "highspy", "duckdb", "pyarrow", "narwhals")


def provenance_of(data: object, fit: Fit, own: Mapping[str, Any]) -> dict[str, Any]:
    """`own` holds the audit's own options, where they differ from their defaults."""
    options = {**fit.options.to_dict(), **own}
    typed = list(data) if isinstance(data, list | tuple) else [data]
    files = [os.fsdecode(path) for path in typed if isinstance(path, str | os.PathLike)]
    first = repr(files[0] if len(files) == 1 else files) if files else "data"
    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    can_be_typed = files and not isinstance(options.get("predictions"), Mapping)
    return {
        "data": {"files": files, **fit.dataset.fingerprint()},
        "versions": {
            "fairbound": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
        },
        "options": options,
        "command": command_line(files, options) if can_be_typed else None,
        "python": f"fairbound.audit({first}, {keywords})",
    }


def command_line(files: list[str], options: Mapping[str, Any]) -> str:
    """The `fairbound audit` command with these options, quoted for a POSIX shell."""
    tokens = ["fairbound", "audit", *(f"./{f}" if f.startswith("-") else f for f in files)]
    for name, value in options.items():
        tokens += _tokens(name, value)
    return shlex.join(tokens)


def _tokens(name: str, value: Any) -> Iterator[str]:
    flag = "--family" if name == "families" else f"--{name.replace('_', '-')}"
    if name in ("header", "day_first"):
        yield flag if value else f"--no-{flag[2:]}"
    elif name == "recode":
        for column, renamed in value.items():
            for old, new in renamed.items():
                yield from (flag, column, old, "" if new is None else str(new))
    else:
        for word in _words(name, value):
            yield from [f"{flag}={word}"] if word.startswith("-") else [flag, word]


def _words(name: str, value: Any) -> list[str]:
    """The value of each repeat of an option. Columns go one by one, as a name may have a comma."""
    if isinstance(value, Mapping):
        return [f"{key}={_commas(entry)}" for key, entry in value.items()] or ["none"]
    if name in ("names", "missing", "alphas", "fairness", "measures"):
        return [_commas(value)]
    return [str(entry) for entry in value] if isinstance(value, list) else [str(value)]


def _commas(value: object) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(value if isinstance(value, list) else [value])
    return line.getvalue()
