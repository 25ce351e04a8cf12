import json

import numpy as np
import pytest

import fairbound as fb
from fairbound.studies.impact.causal_graph import Parameters
from fairbound.studies.impact.forecasts import PAPER_MEASURES
from fairbound.studies.impact.grid import study_graph
from fairbound.studies.impact.grid_summary import FORECASTS, summarise
from fairbound.studies.impact.scores import SCORES

ROLES = {"label": "label", "sensitive": "group", "estimator": "counts"}


@pytest.fixture(autouse=True)
def _one_process(monkeypatch):
    monkeypatch.setenv("FAIRBOUND_THREADS", "1")


@pytest.mark.parametrize("grid", [40, 1700])
def test_a_record_holds_what_the_public_functions_give(grid):
    record = study_graph(grid=grid, draws=2, rows=100_000, standardize=False, seed=7)
    table = fb.simulate(grid=grid, draw=1, seed=7).data
    impacts = fb.attribute(table, measures=PAPER_MEASURES, **ROLES).to_dict()["impacts"]
    for measure in PAPER_MEASURES:
        expected = [impact["value"] for impact in impacts[measure].values()]
        np.testing.assert_allclose(np.ravel(record[measure][1]), expected, atol=1e-7)
    whatif = fb.whatif(table, drop=[["x1"], ["x2"], ["x3"], ["x4"]], **ROLES).to_dict()
    for score, key in {"dp": "dp_gap", "eo": "eo_gap", "accuracy": "accuracy"}.items():
        falls = [whatif["baseline"][key] - scenario[key] for scenario in whatif["scenarios"]]
        kept = np.array(record["whatif"][1])[:, SCORES.index(score)]
        np.testing.assert_allclose(kept, falls, atol=1e-9)


def test_on_a_slice_whatif_halves_the_error_of_the_best_measure():
    errors = fb.synthetic_study(graphs=60, draws=1).to_dict()["errors"]["own"]["retrain"]["all"]
    for gap in ("dp", "eo"):
        best = min(errors[measure][gap] for measure in PAPER_MEASURES if measure != "accuracy")
        assert errors["whatif"][gap] <= best / 2


def test_a_larger_run_reuses_the_records_of_a_smaller_one(tmp_path):
    size = {"draws": 2, "rows": 2000}
    fb.synthetic_study(graphs=2, folder=tmp_path, **size)
    written = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    resumed = fb.synthetic_study(graphs=5, folder=tmp_path, **size)
    assert all(path.stat().st_ino == inode for path, inode in written.items())
    assert len(list(tmp_path.iterdir())) == 5
    assert resumed.to_dict() == fb.synthetic_study(graphs=5, **size).to_dict()
    assert json.loads(resumed.to_json())["graphs"]["all"] == 5


def test_connected_leaves_out_graphs_whose_columns_say_nothing_of_the_group(tmp_path):
    def least_bits(folder, **options):
        fb.synthetic_study(graphs=16, draws=1, rows=20_000, folder=folder, **options)
        return min(np.sum(json.loads(path.read_text())["dp"]) for path in folder.iterdir())

    assert least_bits(tmp_path / "all") < least_bits(tmp_path / "some", connected=True)


@pytest.mark.slow
def test_two_processes_give_the_result_of_one(monkeypatch):
    alone = fb.synthetic_study(graphs=4, draws=2).to_dict()
    monkeypatch.setenv("FAIRBOUND_THREADS", "2")
    assert fb.synthetic_study(graphs=4, draws=2).to_dict() == alone


def test_the_summary_of_records_worked_by_hand():
    def record(dp, eo, accuracy):
        falls = np.array([dp, eo, eo, eo, [1, 0]]).T
        # The fourth draw's forecast is reversed, and lies outside the pool of three.
        forecast = [[[1.0], [0.0]]] * 3 + [[[0.0], [1.0]]]
        return {
            "baseline": [[0, 0, 0, 0, accuracy]] * 4,
            "ratios": [[accuracy, 0.5]] * 4,
            **dict.fromkeys(("mean", "retrain"), [falls] * 4),
            **dict.fromkeys(FORECASTS, forecast),
        }

    graphs = [Parameters(direct_link=False), Parameters(direct_link=True)]
    found = summarise(graphs, [record([2, 0], [3, 0], 0.7), record([1, 1], [-1, 0], 0.9)])
    assert found["graphs"] == {"all": 2, "distinct": 1, "other": 1}
    pooled, own = (found["errors"][source]["mean"] for source in ("pooled", "own"))
    assert pooled["distinct"]["dp"] == {"dp": 0.25, "eo": 0.5, "eop_0": 0.5, "eop_1": 0.5}
    assert (pooled["other"]["dp"]["dp"], own["other"]["dp"]["dp"]) == (0, 0.125)
    assert (found["raised"]["dp"], found["raised"]["eo"]) == (0, 0.25)
    assert [part["errors"]["eo"]["eo"] for part in found["by_direct_link"]] == [0, 0.5]
    assert [part["raised"]["eo"] for part in found["by_accuracy"]] == [0, 0.5]
    assert found["correlations"]["R_A"]["dp"] == pytest.approx(1)
    assert found["correlations"]["R_X"]["dp"] is None


@pytest.mark.parametrize("option", [{"graphs": 2161}, {"draws": 0}, {"rows": 10}, {"seed": -1}])
def test_bad_sizes_are_refused(option):
    with pytest.raises(fb.InputError, match=next(iter(option))):
        fb.synthetic_study(**option)
