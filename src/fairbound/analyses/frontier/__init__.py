"""The best accuracy that a table allows at each level of fairness, with intervals."""

from fairbound.analyses.frontier.request import Request, check_request
from fairbound.analyses.frontier.result import Frontier, FrontierPoint, frontier, frontier_of

__all__ = ["Frontier", "FrontierPoint", "Request", "check_request", "frontier", "frontier_of"]
