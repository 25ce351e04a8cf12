"""The partial information decomposition of Bertschinger et al. (2014), known as BROJA."""

from fairbound.solvers.pid.decomposition import Decomposition, conditional_pid, pid
from fairbound.solvers.pid.shared import merge_equal_cells, shared_information, unique_information

__all__ = [
    "Decomposition",
    "conditional_pid",
    "merge_equal_cells",
    "pid",
    "shared_information",
    "unique_information",
]
