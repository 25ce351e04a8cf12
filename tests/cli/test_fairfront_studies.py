import json

import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from fairbound.cli import main

TYPED = ["--label", "y", "--sensitive", "g", "--estimator", "counts", "--json"]
NAMED = {"label": "y", "sensitive": "g", "estimator": "counts"}


@pytest.fixture
def path(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=600)
    frame = pd.DataFrame({"x": x, "g": rng.choice(["a", "b"], 600), "y": rng.random(600) < x / 4})
    frame.to_csv(tmp_path / "table.csv", index=False)
    return str(tmp_path / "table.csv")


def test_interventions_prints_the_functions_result(path, capsys):
    own = ["--methods", "fair_classifier", "--model", "GaussianNB", "--tolerances", "0.1"]
    assert main(["interventions", path, *TYPED, *own, "--blind", "--in-sample"]) == 0
    asked = {"methods": "fair_classifier", "model": "GaussianNB", "tolerances": [0.1]}
    expected = fb.interventions(path, **NAMED, **asked, use_sensitive=False, held_out=False)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_missingness_takes_rates_by_name_and_in_order(path, capsys):
    own = ["--rates", "a=0.5,b=0.1", "--rates", "0.7,0.1", "--fill", "x=3", "--methods", "none"]
    assert main(["missingness", path, *TYPED, *own]) == 0
    asked = {"rates": [[0.5, 0.1], [0.7, 0.1]], "fill": {"x": 3}, "methods": []}
    assert json.loads(capsys.readouterr().out) == fb.missingness(path, **NAMED, **asked).to_dict()


def test_slides_refuses_a_wrong_file(path, capsys):
    assert main(["slides", "--compas", path]) == 2
    assert "not the expected table" in capsys.readouterr().err
