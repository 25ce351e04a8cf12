"""Audit a training table before any model exists.

Which columns carry discrimination against a protected group, and what is the best accuracy that
any classifier can reach at each level of fairness?
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairbound import datasets as datasets
    from fairbound.analyses.attribute import attribute as attribute
    from fairbound.analyses.audit import audit as audit
    from fairbound.analyses.check import check as check
    from fairbound.analyses.classifier import FairClassifier as FairClassifier
    from fairbound.analyses.compare import compare as compare
    from fairbound.analyses.frontier import frontier as frontier
    from fairbound.analyses.guideline import guideline as guideline
    from fairbound.analyses.interactions import interactions as interactions
    from fairbound.analyses.measures import MEASURES as MEASURES
    from fairbound.analyses.saved import load as load
    from fairbound.analyses.search import search as search
    from fairbound.analyses.subset import measure as measure
    from fairbound.analyses.whatif import whatif as whatif
    from fairbound.errors import InputError as InputError
    from fairbound.solvers.pid import conditional_pid as conditional_pid
    from fairbound.solvers.pid import pid as pid
    from fairbound.studies.ablation import ablation as ablation
    from fairbound.studies.impact.grid import synthetic_study as synthetic_study
    from fairbound.studies.impact.real import real_study as real_study
    from fairbound.studies.interventions import interventions as interventions
    from fairbound.studies.missingness import missingness as missingness
    from fairbound.studies.simulate import simulate as simulate

__version__ = "0.2.0"

# Names load on first use, so that `fairbound --help` does not wait for Numba.
_HOMES = {
    "FairClassifier": "analyses.classifier",
    "InputError": "errors",
    "MEASURES": "analyses.measures",
    "ablation": "studies.ablation",
    "attribute": "analyses.attribute",
    "audit": "analyses.audit",
    "check": "analyses.check",
    "compare": "analyses.compare",
    "conditional_pid": "solvers.pid",
    "frontier": "analyses.frontier",
    "guideline": "analyses.guideline",
    "interactions": "analyses.interactions",
    "interventions": "studies.interventions",
    "load": "analyses.saved",
    "measure": "analyses.subset",
    "missingness": "studies.missingness",
    "pid": "solvers.pid",
    "real_study": "studies.impact.real",
    "search": "analyses.search",
    "simulate": "studies.simulate",
    "synthetic_study": "studies.impact.grid",
    "whatif": "analyses.whatif",
}
__all__ = ["datasets", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("fairbound.datasets")
    if name in _HOMES:
        return getattr(import_module(f"fairbound.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fairbound' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
