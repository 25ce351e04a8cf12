from dataclasses import replace

import pandas as pd
import pytest
from scipy.stats.contingency import association, chi2_contingency

import fairbound as fb
from fairbound.analyses.guideline import Diagnostics, advise
from tests.loans import ROLES, loans

TIDY = Diagnostics(
    dependence=0.3,
    dependence_p=0.0,
    predictability=0.4,
    R_A=0.2,
    R_X=0.2,
    conditioning=0.5,
    redundancy=0.0,
)


@pytest.mark.parametrize(
    ("predictor", "changes", "measure"),
    [
        ("trained", {}, "dp_signed"),
        ("any", {}, "dp"),
        ("trained", {"predictability": 0.0}, "dp"),
        ("trained", {"R_X": 0.9}, "dp"),
        ("trained", {"R_X": 0.9, "R_A": 0.9}, "dp_shared"),
        ("trained", {"R_X": 0.9, "R_A": 0.9, "dependence": 0.01}, "dp"),
        ("trained", {"R_X": 0.9, "R_A": 0.9, "dependence_p": 0.4}, "dp"),
        ("trained", {"R_X": None, "R_A": None}, "dp"),
    ],
)
def test_each_branch_for_parity(predictor, changes, measure):
    assert advise("demographic_parity", predictor, replace(TIDY, **changes)).measure == measure


@pytest.mark.parametrize(("conditioning", "mentioned"), [(0.02, True), (0.5, False)])
def test_odds_read_eo_and_dp_signed_too_if_the_label_changes_little(conditioning, mentioned):
    advice = advise("equalized_odds", "trained", replace(TIDY, conditioning=conditioning))
    assert advice.measure == "eo"
    assert ("dp_signed" in " ".join(advice.reasons)) == mentioned


def test_dependence_agrees_with_scipy():
    table = loans(600, groups=3, labels=3)
    found, counts = (
        fb.guideline(table, **ROLES).diagnostics,
        pd.crosstab(table.race, table.approved),
    )
    assert found.dependence == pytest.approx(association(counts))
    assert found.dependence_p == pytest.approx(chi2_contingency(counts).pvalue)


def test_a_copied_proxy_is_half_redundant():
    table = loans()
    assert not fb.guideline(table, **ROLES).cautions
    copied = fb.guideline(table.assign(copy=table.district), **ROLES)
    assert copied.diagnostics.redundancy == pytest.approx(0.5)
    assert "overlap" in copied.cautions[0]


def test_a_bad_predictor_is_refused_before_reading():
    with pytest.raises(fb.InputError, match="Did you mean 'trained'"):
        fb.guideline("absent.csv", **ROLES, predictor="train")
