import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

import fairbound as fb
from tests.loans import ROLES, loans


def test_proxy_strength_is_the_share_of_the_groups_entropy():
    table = loans()
    share = mutual_info_score(table.race, table.district) / entropy(table.race.value_counts())
    for slack, passed in ((1e-4, True), (-1e-4, False)):
        result = fb.check(table, **ROLES, features=["district"], max_proxy=share + slack)
        assert result.tests[0].value == pytest.approx(share)
        assert result.passed == bool(result) == passed


def test_every_column_over_its_limit_is_named():
    table = loans().assign(copy=lambda rows: rows.district)
    result = fb.check(table, **ROLES, max_column_proxy=0.05)
    assert {test.column for test in result.tests} == {"district", "copy"}
    assert not result.passed


def test_cost_is_the_frontiers_drop_and_either_end_can_be_tested():
    table, metric = loans(), {"fairness": "demographic_parity"}
    strict, free = fb.frontier(table, **ROLES, **metric, alphas=[0.01, 1]).points
    cost = free.accuracy - strict.accuracy
    results = {
        on: fb.check(table, **ROLES, **metric, alpha=0.01, max_cost=cost * 0.99, on=on)
        for on in ("value", "low", "high")
    }
    assert results["value"].tests[0].value == pytest.approx(cost, abs=1e-6)
    assert [result.passed for result in results.values()] == [False, True, False]


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({}, "nothing to check"),
        ({"max_cost": 2}, "from 0 to 1"),
        ({"max_proxy": float("nan")}, "nan"),
    ],
)
def test_a_check_that_could_never_fail_is_refused(limits, message):
    with pytest.raises(fb.InputError, match=message):
        fb.check("absent.csv", **ROLES, **limits)
