from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairbound as fb
from benchmarks.worlds import WORLDS
from fairbound.analyses.fit import fit_table
from fairbound.analyses.search import result as search_module
from fairbound.analyses.search import search_of
from fairbound.analyses.search.explore import MOST_SETS, Score, spaced, unbeaten
from fairbound.analyses.search.split import split_rows
from fairbound.data import Options

COUNTED = {"label": "label", "sensitive": "group", "estimator": "counts", "binning": "none"}
DENSE = WORLDS["dense"]


@cache
def crossfit():
    return fit_table(WORLDS["gaps"].sample(4000), Options("label", "group"))


def best_within(rules, gap, most):
    return max(rule["accuracy"] for rule in rules if rule[gap] <= most + 1e-9)


@pytest.mark.parametrize("gap", ["dp_gap", "eo_gap"])
def test_finds_the_truly_best_sets(gap):
    result = fb.search(DENSE.sample(60_000), gap=gap, **COUNTED)
    assert (result.method, result.subsets) == ("exact", 32)
    drops = [drop for size in range(5) for drop in combinations(DENSE.informative, size)]
    every = [DENSE.bayes_rule(drop) for drop in drops]
    chosen = [DENSE.bayes_rule(own.drop) for own in result.sets]
    for rule in every:
        assert best_within(chosen, gap, rule[gap] + 0.02) > rule["accuracy"] - 0.005
    for own, truth in zip(result.sets, chosen, strict=True):
        assert own.accuracy == pytest.approx(truth["accuracy"], abs=0.012)
    assert [own.gap for own in result.sets] == sorted(own.gap for own in result.sets)


def test_constraining_beats_dropping_where_every_useful_column_is_a_proxy():
    result = fb.search(DENSE.sample(60_000), features=["x2", "x3"], **COUNTED)
    bare = result.sets[0]
    assert (bare.columns, bare.gap) == ([], 0)
    assert bare.constraining_is_better
    assert bare.frontier_accuracy == pytest.approx(result.frontier[0]["accuracy"])
    assert not result.baseline.constraining_is_better


def test_dropping_a_pure_proxy_matches_the_frontier():
    rng = np.random.default_rng(0)
    group, merit = rng.integers(2, size=(2, 20_000))
    label = rng.random(20_000) < 0.1 + 0.5 * merit + 0.3 * (1 - merit) * group
    frame = pd.DataFrame({"proxy": group, "merit": merit, "group": group, "label": label})
    best = fb.search(frame, gap="dp_gap", keep="merit", **COUNTED).sets[0]
    assert best.drop == ["proxy"]
    assert best.shortfall.low <= 0 <= best.shortfall.high


def test_kept_and_screened_columns_stay_in_every_set():
    result = search_of(crossfit(), keep=["x1", "x4"])
    assert result.screened_out
    assert result.subsets == 2 ** (9 - 2 - len(result.screened_out))
    for own in result.sets:
        assert {"x1", "x4", *result.screened_out} <= set(own.columns)
        assert sorted([*own.columns, *own.drop]) == list(WORLDS["gaps"].columns)


def test_keeping_every_column_leaves_one_set():
    result = search_of(crossfit(), keep=list(WORLDS["gaps"].columns))
    assert result.sets == [result.baseline]


def test_a_lucky_set_is_not_scored_on_its_luck():
    noise = np.random.default_rng(0).integers(2, size=(1500, 10))
    result = fb.search(pd.DataFrame(noise, columns=[*"abcdefgh", "group", "label"]), **COUNTED)
    assert result.baseline.chosen_on.accuracy > 0.65
    assert max(own.accuracy for own in [result.baseline, *result.sets]) < 0.56


def test_the_two_parts_share_no_person():
    frame = DENSE.sample(900).assign(person=np.arange(900), size=np.arange(900) + 1.0)
    for estimator in ("counts", "crossfit"):
        options = Options("label", "group", unit="person", weight="size", estimator=estimator)
        split = split_rows(fit_table(pd.concat([frame, frame]), options).estimator, seed=0)
        first, second = (set(part.rows.weight) for part in (split.chooser, split.scored([0])))
        assert len(first) + len(second) == len(first | second) == 900


def test_a_tally_is_split_by_its_counts():
    frame = DENSE.sample(30_000)
    result = fb.search(frame.value_counts().reset_index(), weight="count", **COUNTED)
    assert result.baseline.accuracy == pytest.approx(DENSE.bayes_rule()["accuracy"], abs=0.015)


def test_greedy_comes_close_to_exact(monkeypatch):
    exact = search_of(crossfit(), gap="dp_gap")
    monkeypatch.setattr(search_module, "_ROW_READINGS", 0)
    monkeypatch.setattr(search_module, "_FEWEST_SETS", 1)
    greedy = search_of(crossfit(), gap="dp_gap")
    assert (exact.method, greedy.method) == ("exact", "greedy")
    assert greedy.subsets < exact.subsets
    found = [own.chosen_on._asdict() for own in greedy.sets]
    for accuracy, gap in (own.chosen_on for own in exact.sets):
        assert best_within(found, "gap", gap + 0.02) > accuracy - 0.01


def test_threads_do_not_change_the_result(monkeypatch):
    documents = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FAIRBOUND_THREADS", threads)
        documents.append(search_of(crossfit()).to_json())
    assert documents[0] == documents[1]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 9)), min_size=1, max_size=200))
def test_the_front_is_what_nothing_beats(points):
    scores = {frozenset([at]): Score(gap + extra, gap) for at, (gap, extra) in enumerate(points)}
    distinct = set(scores.values())
    beaten = {a for a in distinct for b in distinct - {a} if b[0] >= a[0] and b.gap <= a.gap}
    front = unbeaten(scores)
    assert list(front.values()) == sorted(distinct - beaten)
    few = spaced(front)
    assert len(few) == min(len(front), MOST_SETS)
    assert (few[0], few[-1]) == (next(iter(front)), next(reversed(front)))


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 4), max_size=30))
def test_any_small_table_gets_an_answer(rows):
    frame = pd.DataFrame([(0, 0, 0, 0), (1, 1, 1, 1), *rows], columns=["a", "b", "group", "label"])
    result = fb.search(frame, **COUNTED)
    assert result.to_json()
    for figure in ("accuracy", "gap", "shortfall"):
        assert result.to_frame().eval(f"{figure}_low <= {figure} <= {figure}_high").all()


@pytest.mark.parametrize(
    ("asked", "message"),
    [({"gap": "eo"}, "no gap 'eo'"), ({"keep": ["x11"]}, "no column 'x11'"), ({"keep": 1}, "text")],
)
def test_bad_arguments_are_named(asked, message):
    with pytest.raises(fb.InputError, match=message):
        fb.search(DENSE.sample(50), **asked, **COUNTED)


def test_no_shortfall_on_a_tiny_table_passes_what_is_possible():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(10, 4)))
    frame.columns = ["a", "b", "group", "label"]
    table = fb.search(frame, **COUNTED).to_frame()
    assert table.eval("-1 <= shortfall_low <= shortfall <= shortfall_high").all()
    assert table["shortfall_high"].max() == 1
