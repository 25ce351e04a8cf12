"""The partial information decomposition of Bertschinger et al. (2014), known as BROJA."""

from fairbound.solvers.pid.cells import EVERYTHING, merge_cells
from fairbound.solvers.pid.decomposition import Decomposition, conditional_pid, pid
from fairbound.solvers.pid.shared import (
    binary_shared_information,
    require_certified,
    shared_information,
    unique_information,
)

__all__ = [
    "EVERYTHING",
    "Decomposition",
    "binary_shared_information",
    "conditional_pid",
    "merge_cells",
    "pid",
    "require_certified",
    "shared_information",
    "unique_information",
]
