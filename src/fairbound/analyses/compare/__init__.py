"""Place a user's models against the frontier, and trace their disparity to columns."""

from fairbound.analyses.compare.result import Comparison, compare, compare_of

__all__ = ["Comparison", "compare", "compare_of"]
