"""A gate for pipelines: does the table keep within stated limits?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal, Unpack

from fairbound.analyses.arguments import check_share
from fairbound.analyses.attribute import Attribution, attribute_of
from fairbound.analyses.fit import fit_table
from fairbound.analyses.frontier import frontier_of
from fairbound.analyses.frontier.request import check_request
from fairbound.analyses.result import Result, warnings_of
from fairbound.data import Common, Options
from fairbound.errors import InputError, require_known
from fairbound.solvers.frontier.program import TOLERANCE

if TYPE_CHECKING:
    import pandas as pd

End = Literal["value", "low", "high"]
_ENDS = ("value", "low", "high")


@dataclass(frozen=True)
class Test:
    """One figure against the limit with this name. `column` is set for `max_column_proxy`."""

    limit: str
    column: str | None
    allowed: float
    value: float
    low: float
    high: float
    exceeded: bool


@dataclass(frozen=True, repr=False)
class Check(Result):
    """`tests` has each limit. Of the columns it has all that exceed theirs, or else the nearest."""

    kind = "check"
    tests: tuple[Test, ...]
    on: End
    fairness: tuple[str, ...]
    alpha: float
    use_sensitive: bool

    @property
    def passed(self) -> bool:
        """Whether no limit is exceeded."""
        return not any(test.exceeded for test in self.tests)

    def __bool__(self) -> bool:
        """So that `assert fairbound.check(...)` can fail."""
        return self.passed

    def content(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "tests": [asdict(test) for test in self.tests],
            "on": self.on,
            "fairness": list(self.fairness),
            "alpha": self.alpha,
            "use_sensitive": self.use_sensitive,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.content()["tests"])


def check(
    data: object,
    *,
    label: str,
    sensitive: str | Sequence[str],
    max_proxy: float | None = None,
    max_column_proxy: float | None = None,
    max_cost: float | None = None,
    alpha: float = 0.05,
    fairness: str | Sequence[str] = "equalized_odds",
    use_sensitive: bool = False,
    on: End = "value",
    **options: Unpack[Common],
) -> Check:
    """Test a table against limits, each a share from 0 to 1. Name at least one.

    Parameters
    ----------
    max_proxy
        The share of the group's entropy that all columns together may reveal.
    max_column_proxy
        The share of that entropy that any one column's `dp` impact may reach.
    max_cost
        The accuracy that holding `fairness` within `alpha` may cost.
    on
        Test the estimate (`value`), or the `low` or `high` end of its 95% interval.

    Examples
    --------
    >>> import fairbound as fb
    >>> fb.check(
    ...     fb.datasets.adult(), label="income", sensitive="sex", max_proxy=0.25,
    ...     features=["relationship", "race"],
    ... ).passed
    False
    """
    asked = {"max_proxy": max_proxy, "max_column_proxy": max_column_proxy, "max_cost": max_cost}
    limits = {name: check_share(name, most) for name, most in asked.items() if most is not None}
    if not limits:
        raise InputError(
            "There is nothing to check. State a limit: max_proxy, max_column_proxy or max_cost "
            "(such as --max-proxy 0.25)."
        )
    require_known("end of an interval", on, _ENDS)
    alpha = check_share("alpha", alpha)
    request = check_request(fairness=fairness, alphas=[alpha], use_sensitive=use_sensitive)
    check_size = request.check_size if "max_cost" in limits else None
    fit = fit_table(data, Options(label, sensitive, **options), check=check_size)
    tests: list[Test] = []
    parts: list[Result] = []
    if limits.keys() - {"max_cost"}:
        parts.append(impacts := attribute_of(fit, measures="dp"))
        tests += _proxy_tests(impacts, limits, on)
    if "max_cost" in limits:
        parts.append(curve := frontier_of(fit, **vars(request)))
        tests.append(_test("max_cost", None, limits, curve.points[0].cost._asdict(), on))
    about = {**fit.about(), "warnings": warnings_of(parts)}
    return Check(about, tuple(tests), on, request.fairness, alpha, request.use_sensitive)


def _proxy_tests(impacts: Attribution, limits: Mapping[str, float], on: End) -> Iterator[Test]:
    def share(entry: Mapping[str, float]) -> dict[str, float]:
        return {end: min(entry[end] / impacts.entropy["group"], 1.0) for end in _ENDS}

    if "max_proxy" in limits:
        yield _test("max_proxy", None, limits, share(impacts.totals["dp"]), on)
    if "max_column_proxy" in limits:
        ranked = sorted(impacts.impacts["dp"].items(), key=lambda item: -item[1][on])
        tests = [_test("max_column_proxy", name, limits, share(own), on) for name, own in ranked]
        yield from [test for test in tests if test.exceeded] or tests[:1]


def _test(
    limit: str, column: str | None, limits: Mapping[str, float], found: Mapping[str, float], on: End
) -> Test:
    # The solvers certify values only so closely, and a limit of 0 must be within reach.
    exceeded = bool(found[on] > limits[limit] + TOLERANCE)
    return Test(limit, column, limits[limit], **found, exceeded=exceeded)
