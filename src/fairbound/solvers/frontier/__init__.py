"""The best accuracy that any classifier reaches on a table, at each level of fairness."""

from fairbound.solvers.frontier.blackwell import BlackwellSolver
from fairbound.solvers.frontier.metrics import (
    METRICS,
    accuracy,
    bayes_decisions,
    confusion,
    group_rates,
    row_confusion,
    violation,
)
from fairbound.solvers.frontier.program import Point
from fairbound.solvers.frontier.rule import Rule
from fairbound.solvers.frontier.solver import FrontierSolver

__all__ = [
    "METRICS",
    "BlackwellSolver",
    "FrontierSolver",
    "Point",
    "Rule",
    "accuracy",
    "bayes_decisions",
    "confusion",
    "group_rates",
    "row_confusion",
    "violation",
]
