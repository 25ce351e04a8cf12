import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from fairbound.analyses.profile import profile_of
from fairbound.data import Options, load
from tests.loans import loans


def profile(table, players=("district",), **options):
    return profile_of(load(table, Options("approved", "race", **options)), players)


def test_agrees_with_pandas_and_scipy():
    table = loans(groups=3)
    found, by_group = profile(table), table.groupby("race")
    for group, rows in by_group:
        own = found["groups"][group]
        wilson = binomtest(rows.approved.sum(), len(rows)).proportion_ci(method="wilson")
        assert (own["people"], own["share"]) == pytest.approx((len(rows), len(rows) / len(table)))
        assert list(own["rates"]["1"].values()) == pytest.approx([rows.approved.mean(), *wilson])
        assert found["missing"]["channel"][group] == pytest.approx(rows.channel.isna().mean())
        for level, shares in found["distributions"]["district"]["levels"].items():
            assert shares[group] == pytest.approx((rows.district == level).mean())
    rates, gap = by_group.approved.mean(), found["base_rates"]
    assert (gap["highest"], gap["lowest"]) == (rates.idxmax(), rates.idxmin())
    assert gap["difference"]["value"] == pytest.approx(rates.max() - rates.min())
    assert gap["ratio"]["value"] == pytest.approx(rates.min() / rates.max())
    assert list(found["missing"]) == ["channel"]


def test_frequency_weights_equal_repeated_rows():
    table = loans()
    tally = table.value_counts(dropna=False).rename("n").reset_index()
    assert profile(tally, weight="n", weight_kind="frequency") == profile(table)


@pytest.mark.parametrize("rates", [(0.3, 0.2), (0.3, 0.3, 0.3, 0.3, 0.3, 0.3), (0.1, 0.4, 0.2)])
def test_intervals_on_the_difference_and_ratio_cover_the_truth(rates):
    rng, covered = np.random.default_rng(0), []
    truth = {"difference": max(rates) - min(rates), "ratio": min(rates) / max(rates)}
    race = np.repeat(np.arange(len(rates)), 200)
    for _ in range(60):
        approved = rng.random(len(race)) < np.array(rates)[race]
        table = pd.DataFrame({"race": race, "approved": approved, "x": rng.random(len(race)) < 0.5})
        gap = profile(table, ())["base_rates"]
        covered.append([gap[key]["low"] <= true <= gap[key]["high"] for key, true in truth.items()])
    assert np.mean(covered, axis=0).min() >= 0.9


@pytest.mark.parametrize(("people", "shown"), [(9, False), (10, True)])
def test_a_level_needs_ten_people(people, shown):
    table = loans()
    table.loc[: people - 1, "district"] = "Rare Street"
    assert ("Rare Street" in json.dumps(profile(table))) == shown


@pytest.mark.parametrize("options", [{"weight": "w"}, {"unit": "person"}])
def test_neither_survey_weights_nor_repeat_visits_make_a_crowd(options):
    table = loans().assign(w=1000.0, person=np.arange(4000) // 20)
    table.loc[: 39 if "unit" in options else 2, "district"] = "Rare Street"
    assert "Rare Street" not in json.dumps(profile(table, features=["district"], **options))


def test_a_few_people_in_one_group_get_no_share():
    table = loans()
    for group, people in (("group 0", 30), ("group 1", 3)):
        table.loc[table.index[table.race == group][:people], "district"] = "hill"
    shares = profile(table)["distributions"]["district"]["levels"]["hill"]
    assert shares == {
        "group 0": pytest.approx(30 / (table.race == "group 0").sum()),
        "group 1": None,
    }


def test_a_tiny_group_has_no_figures_and_sets_no_base_rate():
    table = loans()
    table.loc[0, "race"] = "alone"
    found = profile(table)
    assert found["groups"].pop("alone") is None
    assert "alone" not in json.dumps(found)


def test_a_one_hot_family_shows_the_shares_of_the_column_it_came_from():
    plain = profile(loans())["distributions"]["district"]["levels"]
    family = profile(pd.get_dummies(loans(), columns=["district"], dtype=int))
    assert family["distributions"]["district"]["levels"] == {
        f"district_{level} = 1": pytest.approx(shares) for level, shares in plain.items()
    }


def test_many_levels_keep_the_telling_ones_and_pool_the_rest():
    table = loans()
    table["district"] = [f"d{code}" for code in np.random.default_rng(1).integers(60, size=4000)]
    table.loc[(table.race == "group 1") & (table.index % 9 == 0), "district"] = "d7"
    found = profile(table)["distributions"]["district"]
    assert "d7" in found["levels"]
    assert len(found["levels"]) < 12
    assert sum(s["group 0"] for s in [*found["levels"].values(), found["other"]]) == pytest.approx(
        1
    )
