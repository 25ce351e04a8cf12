"""A file or frame becomes one column plan, and then rows or counts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairbound.data.options import Common, Options

if TYPE_CHECKING:
    from fairbound.data.dataset import Dataset, TooManyCountsError
    from fairbound.data.loading import load
    from fairbound.data.roles import Predictions

__all__ = ["Common", "Dataset", "Options", "Predictions", "TooManyCountsError", "load"]

# These load on first use, so that the command can read its options without NumPy or Arrow.
_HOMES = {
    "Dataset": "dataset",
    "Predictions": "roles",
    "TooManyCountsError": "dataset",
    "load": "loading",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
