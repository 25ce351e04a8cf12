import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.data import Options, load
from fairbound.errors import InputError

OPTIONS = Options("approved", "sex")


def random_table(seed):
    random, size = np.random.default_rng(seed), 60
    return pd.DataFrame(
        {
            "number": np.where(
                random.random(size) < 0.1, np.nan, random.normal(size=size).round(1)
            ),
            "word": random.choice(["p", "q", None], size),
            "times": random.integers(0, 5, size),
            "share": random.random(size),
            "sex": random.choice(["F", "M", None], size),
            "approved": random.integers(0, 2, size),
        }
    )


@given(seed=st.integers(0, 999), weight=st.sampled_from([None, "share"]))
def test_row_order_changes_no_bit(assert_same, seed, weight):
    frame = random_table(seed)
    options = Options("approved", "sex", weight=weight, bins=3)
    one, other = load(frame, options), load(frame.sample(frac=1, random_state=seed), options)
    assert_same(one.rows(), other.rows())
    assert_same(one.counts(), other.counts())
    assert (one.describe(), one.fingerprint()) == (other.describe(), other.fingerprint())


@given(seed=st.integers(0, 999), binning=st.sampled_from(["quantile", "width", "none"]))
def test_weights_equal_repeated_rows(assert_same, seed, binning):
    frame = random_table(seed)
    repeated = frame.loc[frame.index.repeat(frame["times"])].drop(columns="times")
    plain = load(repeated, Options("approved", "sex", binning=binning))
    weighted = load(
        frame, Options("approved", "sex", binning=binning, weight="times", weight_kind="frequency")
    )
    assert_same(plain.rows(), weighted.rows())
    assert_same(plain.counts(), weighted.counts())


def test_counts_are_a_pandas_group_by(loans):
    frame = loans[["children", "city", "sex", "approved"]].assign(w=np.arange(300) / 7 + 1)
    rows = load(frame, Options("approved", "sex", weight="w")).counts()
    grouped = frame.assign(squares=frame["w"] ** 2).groupby(list(frame)[:4], dropna=False)
    np.testing.assert_allclose(rows.weight, grouped["w"].sum())
    np.testing.assert_allclose(rows.squared_weight, grouped["squares"].sum())
    np.testing.assert_equal(rows.people, grouped.size().to_numpy())


def test_every_row_and_column_is_accounted_for(loans):
    frame = loans.assign(id=[f"P{n}" for n in range(300)], w=[0] + [1] * 299)
    frame.loc[1:3, "approved"], frame.loc[3:4, "sex"] = None, "?"
    dataset = load(frame, Options("approved", "sex", weight="w", exclude=["owner"]))
    about = json.loads(json.dumps(dataset.describe(), allow_nan=False))
    left_out = {"no_label": 3, "no_group": 1, "other_group": 0, "zero_weight": 1}
    assert about["rows"] == {"read": 300, "used": 295, "left_out": left_out, "sampled": None}
    assert about["groups"] == ["Female", "Male"]
    assert np.sum(about["sizes"]["rows"]) == 295
    assert list(about["columns"]) == list(frame)
    assert about["columns"]["owner"]["reason"] == "excluded"
    assert about["columns"]["opened"]["type"] == "date"
    assert "Left out 3 rows with no label." in dataset.warnings
    assert "'id' (identifier)" in dataset.warnings[-1]


def test_no_cell_of_a_feature_is_quoted(loans):
    frame = loans.astype({"balance": object})
    frame.loc[0, ["balance", "city"]] = "ask Ada", "Adaville"
    dataset = load(frame, OPTIONS)
    assert "'balance' holds numbers, but something else in 1" in dataset.warnings[0]
    assert "Ada" not in repr((dataset.describe(), dataset.warnings))


def test_the_fingerprint_follows_the_data(loans, tmp_path):
    loans.to_csv(path := tmp_path / "loans.csv", index=False)
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    assert load(path, OPTIONS).fingerprint()["sha256"] == digest
    changed = loans.assign(balance=loans["balance"] + (loans.index == 9))
    assert load(loans, OPTIONS).fingerprint() != load(changed, OPTIONS).fingerprint()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"label": "aproved"}, "Did you mean 'approved'"),
        ({"exclude": ["incme"]}, "Did you mean 'income'"),
        ({"cuts": {"agee": [1]}}, "no column 'agee'"),
        ({"cuts": {"city": [1]}}, "'city' holds words"),
        ({"cuts": {"income": ["lots"]}}, "must each be a number"),
        ({"sensitive": "approved"}, "both the label and the sensitive"),
        ({"features": ["sex"]}, "'sex' is the sensitive column"),
        ({"features": ["city"], "exclude": ["city"]}, "no feature columns"),
    ],
)
def test_a_wrong_name_is_explained(loans, options, said):
    with pytest.raises(InputError, match=said):
        load(loans, Options(**{"label": "approved", "sensitive": "sex", **options}))


def test_names_match_in_any_case_and_as_a_list(loans):
    rows = load(loans, Options("Approved ", "SEX", features=["owner,city"])).rows()
    assert list(rows.players) == ["owner", "city"]


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="limit is 2,000"):
        load(np.zeros((2, 2003)), Options(0, 1))


def test_edges_never_give_away_a_few_peoples_values(loans):
    frame = loans.assign(gain=[*range(70_001, 70_015), *[0] * 286])
    columns = load(frame, Options("approved", "sex")).describe()["columns"]
    assert "edges" not in columns["gain"]
    assert len(columns["balance"]["edges"]) == 9


@pytest.mark.parametrize(
    ("rows", "unit", "withheld"), [(9, 1, True), (10, 1, False), (27, 3, True)]
)
def test_a_group_or_label_of_a_few_people_is_named_without_its_size(rows, unit, withheld):
    frame = pd.DataFrame({"x": np.arange(300) % 2, "who": np.arange(300) // unit})
    frame["sex"] = ["few"] * rows + ["many"] * (300 - rows)
    frame["approved"] = ["no"] * (300 - rows) + ["yes"] * rows
    options = Options("approved", "sex", features="x", unit="who" if unit > 1 else None)
    about = load(frame, options).describe()
    assert (about["groups"], about["labels"]) == (["few", "many"], ["no", "yes"])
    assert about["withheld"] == {"groups": ["few"] * withheld, "labels": ["yes"] * withheld}
    both = 300 - 2 * rows
    expected = [None, [both, None]] if withheld else [[rows, 0], [both, rows]]
    assert about["sizes"] == dict.fromkeys(("rows", "people", "weight"), expected)
