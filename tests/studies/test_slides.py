import pandas as pd
import pytest

import fairbound as fb
from fairbound.studies.slides import slides
from fairbound.studies.slides.tables import adult_table, compas_table

# The authors' frontier at alpha 0 and unconstrained, by the first group's share of gaps.
PUBLISHED = {
    "Adult": {0.1: (0.8278, 0.8450), 0.5: (0.8278, 0.8388), 0.7: (0.8164, 0.8352)},
    "COMPAS": {0.1: (0.7468, 0.7537), 0.5: (0.6493, 0.6970), 0.7: (0.5965, 0.6764)},
}


def test_the_rebuilt_tables_are_the_authors(shared):
    rebuilt = adult_table(), compas_table(shared / "data/compas/compas-scores-two-years.csv")
    theirs = (
        adult_table(shared / "reference/frontier_adult.csv.gz"),
        compas_table(shared / "reference/frontier_compas.csv.gz"),
    )
    for ours, given in zip(rebuilt, theirs, strict=True):
        frame = ours.frame.reset_index(drop=True)
        pd.testing.assert_frame_equal(frame, given.frame, check_dtype=False)


@pytest.mark.slow
def test_the_missing_value_frontier_is_within_a_point_of_the_authors(shared):
    result = slides(compas=shared / "reference/frontier_compas.csv.gz", figures=[3], methods=[])
    in_sample = [run for run in result.runs if not run["held_out"]]
    assert len(in_sample) == 6
    drawn = [curve for axes in result.plot().axes[::2] for curve in axes.get_lines()]
    plotted = {(curve.get_ydata()[0], curve.get_ydata()[-1]) for curve in drawn}
    for run in in_sample:
        ours = run["other_draws"]["strictest"], run["other_draws"]["unconstrained"]
        theirs = PUBLISHED[run["table"]][run["missing"]]
        assert ours == pytest.approx(theirs, abs=0.01)
        assert ours in plotted
        assert (run["authors"]["strictest"], run["authors"]["unconstrained"]) == theirs


def test_the_forests_fit_their_rows_as_the_authors_do(shared):
    compas = compas_table(shared / "reference/frontier_compas.csv.gz")
    for table, theirs in ((adult_table(), 0.842), (compas, 0.769)):
        features, label = pd.get_dummies(table.frame.iloc[:, :-1]), table.frame.iloc[:, -1]
        forest = table.forest.set_params(random_state=0).fit(features, label)
        assert forest.score(features, label) == pytest.approx(theirs, abs=0.003)


@pytest.mark.slow
def test_the_number_of_processes_changes_nothing(monkeypatch):
    def run(count):
        monkeypatch.setenv("FAIRBOUND_THREADS", count)
        return slides(figures=[2], methods=["lev_eq_opp"])

    alone = run("1")
    assert run("2").to_dict() == alone.to_dict()
    assert "LevEqOpp 5.9, 84.0%" in " ".join(repr(alone).split())


@pytest.mark.slow
def test_figure_one_starts_on_the_frontier_and_falls_off_it_on_new_rows():
    result = slides(figures=[1], methods=["fair_projection"], tolerances=[0.02])
    in_sample, held_out = (run["outcomes"][0] for run in result.runs)
    assert in_sample["accuracy"] == pytest.approx(0.846449, abs=2e-6)
    assert held_out["epistemic_gap"] > 0.004
    assert len(result.plot().axes) == 2
    assert result.to_frame().held_out.tolist() == [False, False, True, True]


def test_mistakes_are_named(tmp_path):
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(fb.InputError, match="lacks 'age'"):
        slides(compas=tmp_path / "other.csv")
    with pytest.raises(fb.InputError, match="Cannot read"):
        slides(compas=tmp_path / "absent.csv")
    with pytest.raises(fb.InputError, match="figures must be"):
        slides(figures=[4])
