"""The partial information decomposition of Bertschinger et al. (2014), known as BROJA."""

from fairbound.solvers.pid.decomposition import Decomposition, conditional_pid, pid
from fairbound.solvers.pid.shared import shared_information

__all__ = ["Decomposition", "conditional_pid", "pid", "shared_information"]
