import numpy as np
import pandas as pd
import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError


def rows_of(label=(0, 1, 1), group="ab", **options):
    frame = pd.DataFrame(
        {
            "x": 1,
            "y": pd.Series(list(label) * 120, dtype=object)[:120],
            "a": pd.Series(list(group) * 120, dtype=object)[:120],
        }
    )
    return load(frame, Options("y", "a", **options)).counts()


def test_case_and_spacing_do_not_split_a_level():
    rows = rows_of(group=["Non white", " non  White", "Non white", "WHITE", "white ", "white"])
    assert rows.groups == ("Non white", "white")


@pytest.mark.parametrize("twin", [">50K.", "'>50K'"])
def test_near_twins_stop_the_audit_until_they_are_mapped(twin):
    label = [">50K", twin, "<=50K"]
    with pytest.raises(InputError, match="recode"):
        rows_of(label)
    assert rows_of(label, recode={"y": {twin: ">50K"}}).labels == ("<=50K", ">50K")


def test_signs_and_codes_are_neither_twins_nor_missing():
    assert len(rows_of(group=["A+", "A-", "A", "1-2", "12"]).groups) == 5
    assert rows_of(["+", "-"], ["EU", "NA", "AS"]).groups == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    ("label", "named", "expected"),
    [
        ([0, 1.0, 1], None, "1"),
        ([True, True, False], None, "True"),
        (["Yes", "Yes", "no"], None, "Yes"),
        (["good", "good", "bad"], None, "bad"),
        (["good", "good", "bad"], "GOOD", "good"),
        ([0, 1], False, "0"),
    ],
)
def test_the_favourable_label(label, named, expected):
    rows = rows_of(label, favorable=named)
    assert rows.labels[rows.favorable] == expected


def test_groups_can_be_cut_chosen_and_pooled():
    assert rows_of(group=range(18, 78), cuts={"a": [25]}).groups == ("≤ 25", "> 25")
    assert rows_of(group="abc", groups=["c", "A"]).weight.sum() == 80
    pooled = rows_of(group=[1, 2, 3, None], recode={"a": {1: "one", "*": "rest"}})
    assert (pooled.groups, pooled.weight.sum()) == (("one", "rest"), 90)
    assert rows_of(group=range(40), categorical=["a"]).groups == tuple(map(str, range(40)))


def test_a_group_of_one_row_is_kept():
    assert rows_of(group=["lone"] + ["a"] * 119).groups == ("a", "lone")


def test_two_sensitive_columns_equal_their_concatenation(loans, assert_same):
    joined = loans.assign(both=loans["sex"] + " & " + loans["city"]).drop(columns=["sex", "city"])
    assert_same(
        load(loans, Options("approved", ["sex", "city"])).rows(),
        load(joined, Options("approved", "both")).rows(),
    )


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"group": "a"}, "only one group, 'a'"),
        (
            {"label": [1, 1, None, None]},
            "only one label, '1', after leaving out 60 rows with no label",
        ),
        ({"label": [None]}, "120 rows with no label"),
        ({"group": range(60)}, r"continuous.*cuts=\{'a': \[29.5\]\}"),
        ({"label": np.linspace(0, 1, 50)}, "'y' is continuous"),
        ({"group": [f"g{n}" for n in range(120)]}, "limit is 100 groups"),
        ({"label": [f"g{n}" for n in range(60)]}, "limit is 50 labels"),
        ({"group": ["male", "female"], "groups": ["femal"]}, "Did you mean 'female'"),
        ({"favorable": 2}, "no label '2'"),
    ],
)
def test_unusable_labels_and_groups_are_explained(given, said):
    with pytest.raises(InputError, match=said):
        rows_of(**given)


@pytest.mark.parametrize(
    ("weight", "said"),
    [(-1, "negative in 1 row"), (None, "missing"), (np.inf, "finite"), ("heavy", "number")],
)
def test_a_bad_weight_is_refused(loans, weight, said):
    with pytest.raises(InputError, match=f"'w' is .*{said}"):
        load(loans.assign(w=[weight] + [1] * 299), Options("approved", "sex", weight="w"))


def test_an_empty_table_is_refused(loans):
    with pytest.raises(InputError, match="empty"):
        load(loans[:0], Options("approved", "sex"))


def test_a_table_with_no_columns_is_refused():
    with pytest.raises(InputError, match="empty"):
        load(pd.DataFrame(), Options("approved", "sex"))


def test_weights_that_cannot_be_squared_are_refused(loans):
    with pytest.raises(InputError, match="Rescale"):
        load(loans.assign(w=1e-200), Options("approved", "sex", weight="w"))


@pytest.mark.parametrize("kind", ["int64", "int64[pyarrow]"])
def test_weights_may_be_very_long_integers(loans, kind):
    frame = loans.assign(w=((loans["children"] + 1) * 10**16).astype(kind))
    rows = load(frame, Options("approved", "sex", weight="w")).rows()
    assert rows.weight.sum() == pytest.approx((loans["children"] + 1).sum() * 1e16)


def test_amounts_with_a_measure_keep_their_names_unless_they_are_cut():
    ages = [f"{age} years" for age in range(20, 50)]
    assert rows_of(group=ages, groups=ages[:2]).groups == ("20 years", "21 years")
    assert rows_of(group=ages, cuts={"a": [30]}).groups == ("≤ 30", "> 30")
    frame = pd.DataFrame({"x": 1, "y": ages * 2, "a": ["a"] * 30 + ["b"] * 30, "model": ages * 2})
    rows = load(frame, Options("y", "a"), predictions=["model"]).counts()
    np.testing.assert_equal(rows.predictions["model"].argmax(axis=1), rows.label)
