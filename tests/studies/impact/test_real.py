"""Recipes are tested on made-up files in the published layouts, and on the real ones if given."""

import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from fairbound.studies.impact.recipes import RECIPES, find_files, prepare

SIZE = 900
PUMS_RANGES = {
    "AGEP": (0, 95),
    "COW": (1, 9),
    "SCHL": (1, 25),
    "WKHP": (1, 99),
    "SEX": (1, 3),
    "RAC1P": (1, 4),
    "PINCP": (-500, 90_000),
    "MAR": (1, 6),
    "MIG": (1, 4),
    "ESP": (1, 9),
    "FER": (1, 3),
    "DIS": (1, 3),
    "ESR": (1, 4),
    "PUBCOV": (1, 3),
}


@pytest.fixture(autouse=True)
def _one_process(monkeypatch):
    monkeypatch.setenv("FAIRBOUND_THREADS", "1")


def made(name, folder):
    return prepare(name, find_files(name, folder))


@pytest.fixture
def pums(tmp_path):
    """Two person files of the American Community Survey, with blanks where a question is moot."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame({c: rng.integers(*ends, SIZE) for c, ends in PUMS_RANGES.items()})
    people = people.astype("Int64").assign(RT="P")
    people.loc[people["AGEP"] < 16, ["COW", "WKHP", "ESR", "PINCP"]] = None
    people.loc[people["AGEP"] > 17, "ESP"] = None
    people[:400].to_csv(tmp_path / "psam_pusa.csv", index=False)
    people[400:].to_csv(tmp_path / "psam_pusb.csv", index=False)
    return people


@pytest.fixture
def health(tmp_path):
    rng = np.random.default_rng(0)
    members = {
        "MemberID": range(300),
        "AgeAtFirstClaim": ["0-9", "60-69", "70-79", "80+", None] * 60,
        "Sex": ["M", "F", None] * 100,
    }
    claims = {
        "MemberID": np.arange(SIZE) % 300,
        "ProviderID": 8013252,
        "Year": rng.choice(["Y1", "Y2", "Y3"], SIZE),
        "PlaceSvc": rng.choice(["Office", "Urgent Care", ""], SIZE),
        "PayDelay": ["28", "162+", "0"] * 300,
        "DSFS": ["0- 1 month", "9-10 months", "11-12 months", None] * 225,
        "CharlsonIndex": rng.choice(["0", "1-2", "3-4", "5+"], SIZE),
    }
    pd.DataFrame(members).to_csv(tmp_path / "Members.csv", index=False)
    pd.DataFrame(claims).to_csv(tmp_path / "Claims.csv", index=False)
    return pd.DataFrame(claims)


def test_acs_employment(pums, tmp_path):
    table, adults = made("acs_employment", tmp_path), pums.query("16 < AGEP < 90")
    assert table.rows_read == SIZE
    assert set(table.data) == {"RAC1P", "MAR", "AGEP", "MIG", "ESP", "group", "label"}
    assert table.data["label"].tolist() == (adults["ESR"] == 1).tolist()
    assert (table.data["group"] == "Disabled").tolist() == (adults["DIS"] == 1).tolist()
    assert (table.data["ESP"] == "code 0").tolist() == adults["ESP"].isna().tolist()


def test_acs_income_and_coverage_from_the_census_files(pums, tmp_path):
    earners = pums.query("AGEP > 16 and PINCP > 100 and RAC1P < 3")
    assert made("acs_income", tmp_path).data["label"].tolist() == list(earners["PINCP"] > 50_000)
    poorer = pums.query("AGEP < 65 and PINCP <= 30000")
    assert made("acs_public_coverage", tmp_path).data["label"].tolist() == list(
        poorer["PUBCOV"] == 1
    )


def test_heritage_health(health, tmp_path):
    table, aged = made("heritage_health", tmp_path).data, health[health["MemberID"] % 5 < 4]
    assert table["group"][:4].tolist() == ["Under 70", "Under 70", "70 or over", "70 or over"]
    assert table["label"].tolist() == (aged["CharlsonIndex"] == "0").tolist()
    assert table["PayDelay"][:3].tolist() == [28, 162, 0]
    assert table["DSFS"][:3].tolist() == [0, 9, 11]


def test_adult_skips_its_comment_and_full_stops(tmp_path):
    row = "39, ?, 7, BA, 13, Single, ?, Wife, White, Female, 21, 0, 40, Peru, "
    (tmp_path / "adult.data").write_text(f"{row}<=50K\n\n")
    (tmp_path / "adult.test").write_text(f"|1x3 Cross validator\n{row}>50K.\n")
    table = made("adult", tmp_path).data
    assert table.iloc[1].tolist() == [39, 13, "Wife", "Female", 21, 0, 40, 1]
    assert table["label"].tolist() == [0, 1]


@pytest.mark.usefixtures("pums", "health")
def test_the_study_runs_on_the_files_that_are_there(tmp_path):
    study = fb.real_study(tmp_path, repeats=1, datasets=["acs_employment", "heritage_health"])
    claims = study.to_dict()["datasets"]["heritage_health"]
    assert claims["rows"] == {"read": SIZE, "used": 720}
    assert claims["ablation"]["unit"] == "unit"
    assert set(claims["ablation"]["model_impacts"]) == {
        "Sex",
        "Year",
        "PlaceSvc",
        "PayDelay",
        "DSFS",
    }
    assert study.to_frame()["paper"].notna().sum() == 2 * 25


def test_a_changed_file_is_studied_again(health, tmp_path):
    options = {"repeats": 1, "folder": tmp_path / "kept"}
    first = fb.real_study(tmp_path, **options).to_dict()
    assert len(first["absent"]) == len(first["warnings"]) == 6
    health[:600].to_csv(tmp_path / "Claims.csv", index=False)
    assert fb.real_study(tmp_path, **options).to_dict()["rows"]["read"] == 600


def test_missing_doubled_and_foreign_files_are_refused(tmp_path):
    with pytest.raises(fb.InputError, match=r"Adult needs adult\.data and adult\.test"):
        fb.real_study(tmp_path)
    with pytest.raises(fb.InputError, match="Did you mean 'compas'"):
        fb.real_study(tmp_path, datasets="compass")
    (tmp_path / "compas-scores-two-years.csv").write_text("a,b\n1,2\n")
    with pytest.raises(fb.InputError, match=r"as the published COMPAS.*c_jail_out"):
        fb.real_study(tmp_path)
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy" / "compas-scores-two-years.csv").touch()
    with pytest.raises(fb.InputError, match="several copies"):
        fb.real_study(tmp_path)


@pytest.mark.parametrize(
    ("name", "rows", "features", "rates"),
    [
        ("acs_income", 578_141, 4, [0.246, 0.391]),
        ("acs_public_coverage", 455_316, 5, [0.274, 0.357]),
        ("adult", 48_842, 6, [0.109, 0.304]),
        ("census_income", 299_285, 6, [0.025, 0.102]),
        ("compas", 5_278, 5, [0.391, 0.523]),
    ],
)
def test_the_real_files_give_the_known_rates(shared, name, rows, features, rates):
    table = made(name, shared / "data").data
    assert table.shape == (rows, features + 2), RECIPES[name].title
    assert sorted(table.groupby("group")["label"].mean()) == pytest.approx(rates, abs=0.0006)
