"""Check what is asked of a sweep, before any data is read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils.validation import has_fit_parameter

from fairbound.analyses.frontier import Request, check_request
from fairbound.errors import InputError, require_known
from fairbound.studies.impact.models import checked_model
from fairbound.studies.interventions.methods import METHODS


@dataclass(frozen=True)
class Plan:
    """A method that cannot run is refused if the methods were `named`, and otherwise skipped."""

    methods: tuple[str, ...]
    named: bool
    model: Any
    request: Request
    tolerances: tuple[float, ...]
    held_out: bool

    def obstacles(self, labels: int) -> dict[str, str]:
        """Why each method that cannot run on a table with so many labels cannot."""
        found = {name: why for name in self.methods if (why := self._obstacle(name, labels))}
        if found and self.named:
            raise InputError(" ".join(found.values()))
        return found

    def check_size(self, groups: int, labels: int) -> None:
        """Refuse a table that the frontier or a named method cannot take."""
        self.request.check_size(groups, labels)
        self.obstacles(labels)

    def to_dict(self) -> dict[str, Any]:
        return {
            "fairness": list(self.request.fairness),
            "use_sensitive": self.request.use_sensitive,
            "held_out": self.held_out,
            "model": " ".join(repr(self.model).split()),
        }

    def _obstacle(self, name: str, labels: int) -> str | None:
        method = METHODS[name]
        if method.needs_two_labels and labels > 2:
            return f"{method.title} takes two labels, not {labels}; recode= can pool them."
        if method.needs_group and not self.request.use_sensitive:
            return f"{method.title} must see the group, which takes use_sensitive=True."
        if method.needs_fairlearn and find_spec("fairlearn") is None:
            return f"{method.title} needs fairlearn: pip install 'fairbound[fairlearn]'."
        if name == "reduction" and not has_fit_parameter(self.model, "sample_weight"):
            return f"{method.title} needs a model whose fit takes sample_weight."
        return None


def check_plan(
    *,
    methods: str | Sequence[str] | None,
    usual: Sequence[str],
    model: Any,
    fairness: str | Sequence[str],
    tolerances: float | Iterable[float] | None,
    use_sensitive: bool,
    held_out: bool,
    alphas: float | Iterable[float] | None = None,
) -> Plan:
    """Refuse a bad argument by name. The `usual` methods run where none are named."""
    request = check_request(fairness=fairness, alphas=alphas, use_sensitive=use_sensitive)
    if len(request.fairness) > 1:
        raise InputError("The interventions take one fairness metric at a time.")
    names = usual if methods is None else [methods] if isinstance(methods, str) else methods
    for name in names:
        require_known("method", name, METHODS)
    # Reduction refits the model dozens of times for each setting, so the default is a small one.
    small = HistGradientBoostingClassifier(
        max_iter=30, learning_rate=0.3, max_depth=4, early_stopping=False
    )
    model = small if model is None else checked_model(model)
    if not hasattr(model, "predict_proba"):
        raise InputError(f"model must have predict_proba, and {type(model).__name__} has none.")
    try:
        levels = check_request(alphas=tolerances).alphas or ()
    except InputError as error:
        raise InputError(str(error).replace("alphas", "tolerances")) from None
    chosen = tuple(dict.fromkeys(["base", *names] if names else []))
    plan = Plan(chosen, methods is not None, model, request, tuple(sorted({*levels})), held_out)
    plan.obstacles(labels=2)
    return plan
