"""Write output files whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from fairbound.errors import InputError

PathLike = str | os.PathLike[str]


def require_writable(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> Path:
    """The file that `path` leads to, if it can be written and is none of the `inputs`."""
    target = Path(path).expanduser().resolve()
    problem = None
    if not target.parent.is_dir():
        problem = "its folder does not exist"
    elif target.exists() and not target.is_file():
        problem = "it is not an ordinary file"
    elif target.exists() and any(Path(one).exists() and target.samefile(one) for one in inputs):
        problem = "it is an input"
    elif not all(os.access(one, os.W_OK) for one in (target.parent, target) if one.exists()):
        problem = "permission is denied"
    if problem:
        raise InputError(f"Cannot write {os.fspath(path)!r}: {problem}. Choose another path.")
    return target


def write_atomically(
    path: PathLike, content: str | bytes, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write beside `path` and then rename, so that no reader ever sees half a file."""
    target = require_writable(path, inputs=inputs)
    draft = target.with_name(f".fairbound-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
