"""What every result has in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas as pd

SCHEMA_VERSION = 1


@dataclass(frozen=True, repr=False)
class Result(ABC):
    """`about` says what was read and how it was estimated; see `Fit.about`.

    `kind` names the public function that makes the result.
    """

    kind: ClassVar[str]
    about: Mapping[str, Any]

    @abstractmethod
    def content(self) -> dict[str, Any]:
        """The keys of `to_dict()` that are particular to this kind of result."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main numbers as a tidy pandas frame."""

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain JSON values."""
        return {"schema_version": SCHEMA_VERSION, "kind": self.kind, **self.about, **self.content()}
