import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fairbound as fb
from fairbound.analyses import fit
from tests.loans import ROLES, audited, loans


def test_its_parts_are_what_their_own_functions_give():
    document, table = audited().to_dict(), loans()
    alone = fb.attribute(table, **ROLES).to_dict()["impacts"]
    for measure, impacts in alone.items():
        for column, impact in impacts.items():
            assert document["impacts"][measure][column]["value"] == pytest.approx(impact["value"])
    assert document["points"] == fb.frontier(table, **ROLES).to_dict()["points"]


def test_seeing_the_group_never_loses_accuracy_on_a_counted_table():
    pairs = zip(audited().frontier.points, audited().frontier_with_group.points, strict=True)
    assert all(aware.accuracy >= blind.accuracy - 1e-6 for blind, aware in pairs)


def test_reads_the_table_once(monkeypatch):
    reads, load = [], fit.load
    monkeypatch.setattr(fit, "load", lambda *a, **k: reads.append(a) or load(*a, **k))
    fb.audit(loans(), **ROLES)
    assert len(reads) == 1


def test_the_summary_names_the_proxy_and_not_the_noise():
    recovery, columns, *_ = audited().to_dict()["summary"]
    table = loans()
    best = table.groupby(["district", "income", "channel"], dropna=False).race
    guessed = best.agg(lambda races: races.value_counts().max()).sum() / len(table)
    assert f"{guessed:.1%}" in recovery
    assert columns.startswith("“district” carries")
    assert "channel" not in columns


def test_the_same_rows_in_another_order_give_the_same_page():
    assert (
        fb.audit(loans().sample(frac=1, random_state=1), **ROLES).to_html() == audited().to_html()
    )


def test_a_table_with_nothing_to_find_says_so():
    table = loans().assign(race=np.random.default_rng(5).choice(["a", "b"], 4000))
    result = fb.audit(table, **ROLES)
    assert "No column stands out from chance" in result.to_dict()["summary"][1]
    assert "Why the top columns are proxies" not in result.to_html()


@pytest.mark.parametrize("estimator", ["counts", "crossfit"])
@pytest.mark.parametrize("rows", [12, 600])
def test_a_lone_person_breaks_nothing_and_is_not_described(estimator, rows):
    table = loans(rows)
    table.loc[0, ["race", "district"]] = "alone", "Rare Street"
    result = fb.audit(table, **ROLES | {"estimator": estimator})
    document = json.loads(result.to_json())
    assert "Rare Street" not in result.to_json() + result.to_html() + repr(result)
    assert document["sizes"]["rows"][document["groups"].index("alone")] is None
    assert "alone" not in json.dumps(
        [document["points"], document["frontier_with_group"]["points"]]
    )


@pytest.mark.parametrize("favorable", ["1", "rare"])
def test_a_lone_label_is_not_tied_to_its_group(favorable):
    table = loans().astype({"approved": str})
    table.loc[0, "approved"] = "rare"
    result = fb.audit(table, **ROLES, favorable=favorable, alphas=[0.1])
    document, rare = result.to_dict(), result.about["labels"].index("rare")
    assert [by_label[rare] for by_label in document["sizes"]["rows"]] == [None, None]
    assert "rare" not in json.dumps(document["profile"]["groups"])
    assert "given rare" not in result.to_json()
    assert "given 1" in result.to_json()
    assert ("The rate of" in result.to_html()) == (favorable == "1")


@settings(max_examples=12)
@given(
    st.lists(st.tuples(*[st.integers(0, 2)] * 4, st.integers(1, 40)), min_size=2, max_size=14),
    st.sampled_from(["demographic_parity", "equalized_odds", "equal_opportunity"]),
)
def test_any_small_table_gives_a_page_with_no_gaps_in_it(rows, fairness):
    table = pd.DataFrame(rows, columns=["race", "approved", "x", "z", "n"])
    assume(table.race.nunique() > 1 and table.approved.nunique() > 1)
    options = {"weight": "n", "weight_kind": "frequency", "features": ["x", "z"]}
    result = fb.audit(table, **ROLES, **options, fairness=fairness)
    json.loads(result.to_json())
    assert not re.search(r"\b(nan|inf|None)\b", result.to_html())


def test_one_column_is_enough():
    result = fb.audit(loans(), **ROLES, features=["district"])
    assert "1 of 1" in result.to_html()


def test_rows_and_columns_are_reconciled_and_the_input_is_safe(tmp_path):
    path, table = tmp_path / "loans.csv", loans().assign(ref=[f"R{n}" for n in range(4000)])
    table.loc[:6, "race"] = None
    table.to_csv(path, index=False)
    before, result = path.read_bytes(), fb.audit(path, **ROLES)
    page = result.to_html()
    assert "3,993 of 4,000 rows" in page
    assert "6 read, 3 audited, 2 in another role, 1 left out" in page
    assert hashlib.sha256(before).hexdigest() in page
    for write in (result.to_csv, result.to_html, result.to_json, result.frontier.to_csv):
        with pytest.raises(fb.InputError, match="it is an input"):
            write(path)
    assert path.read_bytes() == before


def test_the_recorded_call_repeats_the_audit():
    result = fb.audit(loans(), **ROLES, fairness="demographic_parity", alphas=[0.1], keep="income")
    again = eval(result.provenance["python"], {"fairbound": fb, "data": loans()})
    assert again.to_dict() == result.to_dict()


@pytest.mark.parametrize(
    "options", [{"fairness": "odds"}, {"alphas": [2]}, {"measures": ["pd"]}, {"exempt": ["income"]}]
)
def test_a_bad_option_is_refused_before_reading(options):
    with pytest.raises(fb.InputError) as refusal:
        fb.audit("absent.csv", **ROLES, **options)
    assert "absent.csv" not in str(refusal.value)


def test_a_column_with_withheld_edges_is_still_said_to_be_binned():
    table = loans(600).assign(gain=[*range(70_001, 70_015), *[0] * 586])
    result = fb.audit(table, **ROLES, features=["district", "gain"])
    column = result.to_dict()["columns"]["gain"]
    assert "edges" not in column
    assert f"cut into {column['bins']} bins" in result.to_html()
    assert column["bins"] == 10


@pytest.mark.parametrize("analysis", ["attribute", "frontier", "whatif", "compare"])
def test_no_other_result_describes_a_lone_person(analysis):
    table = loans(600).assign(model=lambda frame: 1 * (frame["income"] == "high"))
    table.loc[0, "race"] = "alone"
    models = {"predictions": "model"} if analysis == "compare" else {}
    document = getattr(fb, analysis)(table, **ROLES, **models).to_dict()
    assert document["withheld"] == {"groups": ["alone"], "labels": []}
    assert document["sizes"]["rows"][document["groups"].index("alone")] is None
    if curve := {"frontier": document, "compare": document.get("frontier")}.get(analysis):
        assert curve["small_groups"] == ["alone"]
        assert "group 0" in json.dumps(curve["points"])
        assert "alone" not in json.dumps(curve["points"])
