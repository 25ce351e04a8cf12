import io
import json

import pandas as pd
import pytest

import fairbound as fb
from fairbound.cli import main

ROLES = ["--label", "label", "--sensitive", "group", "--estimator", "counts"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FAIRBOUND_THREADS", "1")


@pytest.fixture
def run(capsys):
    def printed(line, *more):
        assert main([*line.split(), *more]) == 0
        return capsys.readouterr().out

    return printed


def test_simulate_prints_and_writes_what_the_function_returns(run):
    world = fb.simulate(rows=40, features=2, density=0, direct_link=True, seed=3)
    line = "simulate --rows 40 --features 2 --density 0 --direct-link --seed 3"
    assert (pd.read_csv(io.StringIO(run(line))) == world.data).all(axis=None)
    assert json.loads(run(f"{line} --json --out t.parquet")) == world.to_dict()
    assert pd.read_parquet("t.parquet").equals(world.data)


def test_ablation_takes_a_model_and_its_options(run):
    run("simulate --rows 2000 --seed 2 --out t.csv")
    line = "ablation t.csv --model DecisionTreeClassifier --methods retrain"
    document = json.loads(run(line, "--model-options", '{"max_depth": 2}', "--json", *ROLES))
    assert document["model"] == "DecisionTreeClassifier(max_depth=2)"
    assert list(document["errors"]) == ["retrain"]
    assert "Dropped and retrained" in run(line, *ROLES)


def test_the_synthetic_study_shows_the_papers_figures_beside_its_own(run, tmp_path):
    shown = run("synthetic-study --graphs 6 --draws 1 --rows 2000 --out s.html")
    assert "(0.177)" in shown
    assert len(list((tmp_path / "impact-study").iterdir())) == 6
    page = (tmp_path / "s.html").read_text(encoding="utf-8")
    assert all(f"Figure {number}" in page for number in range(3, 9))


def test_the_real_study_of_compas(run, shared):
    shown = run("real-study --datasets compas --repeats 1", str(shared / "data"))
    assert "5,278 of 7,214 rows" in shown
    assert "(0.037)" in shown


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("simulate --out t.xlsx", "--out file ending"),
        ("simulate --grid 1 --features 9", "grid settles"),
        ("ablation t.csv --label y --sensitive a --model-options [1]", "JSON object"),
        ('ablation t.csv --label y --sensitive a --model-options {"depth":1}', "'depth'"),
        ("synthetic-study --graphs 0", "graphs must be"),
        ("real-study nowhere", "no folder"),
    ],
)
def test_mistakes_exit_with_2(capsys, line, message):
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err
