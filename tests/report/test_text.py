"""Users' text stays text in a terminal, a spreadsheet and a Matplotlib figure."""

import csv
import io

import matplotlib
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairbound as fb
from fairbound.report.figures import save_figure
from fairbound.report.spreadsheet import inert_csv
from fairbound.report.words import name, parts, quoted, shortened, visible
from tests.loans import ROLES, audited, audited_awkwardly, loans


def test_the_terminal_reads_no_markup_or_escape():
    shown = repr(audited_awkwardly())
    assert "[red]=1+1[/red]" in shown
    assert "\x1b" not in shown
    assert "\u202e" not in shown


@given(st.text(st.sampled_from("a<\x11\x12\x13\x14\n"), max_size=20))
def test_a_name_cannot_forge_a_mark(text):
    runs = [run for run in parts(f"{name(text)} and {quoted(text)}") if run[0]]
    assert runs == [("name", visible(text)), ("quoted", visible(text))]


def test_long_names_that_differ_at_the_end_still_differ():
    assert shortened("x" * 200 + "_2023") != shortened("x" * 200 + "_2024")


def test_a_spreadsheet_runs_no_formula_and_numbers_stay_numbers():
    texts = ["=1+1", "+1", "-1", "@A1", "\t=1", "a\r=1", "plain"]
    text = inert_csv(pd.DataFrame({"=head": texts, "value": -0.5}))
    head, *rows = csv.reader(io.StringIO(text, newline=""))
    assert head == ["'=head", "value"]
    assert rows == [[f"'{t}", "-0.5"] for t in texts[:5]] + [[t, "-0.5"] for t in texts[5:]]


def test_a_figure_shows_the_values_and_reads_no_formula(tmp_path):
    settings = dict(matplotlib.rcParams)
    result = fb.attribute(loans().rename(columns={"district": r"$\nonsense$"}), **ROLES)
    figure = result.plot()
    save_figure(figure, tmp_path / "impacts.png")
    values = sorted((own["value"] for own in result.impacts["dp"].values()), reverse=True)
    assert [bar.get_width() for bar in figure.axes[0].patches] == values
    assert dict(matplotlib.rcParams) == settings


def test_the_frontier_figure_passes_through_its_points():
    frontier = audited().frontier
    drawn = dict(frontier.plot().axes[0].lines[0].get_xydata())
    assert all(drawn[p.alpha] == pytest.approx(p.accuracy, abs=1e-6) for p in frontier.points)
