import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import fairbound as fb
from benchmarks.peers.pid import information, shared_by_cvxpy
from fairbound.errors import ConvergenceError
from fairbound.solvers.pid import interior

PARTS = ("shared", "unique_a", "unique_b", "synergy")
KINDS = ("dense", "sparse", "deterministic", "independent", "rare", "empty pairs", "chain")
SHAPES = [(40, 2, 2), (25, 2, 3), (12, 3, 3), (20, 10, 5)]

count_tables = arrays(
    np.int64, array_shapes(min_dims=3, max_dims=3, max_side=4), elements=st.integers(0, 5)
).filter(np.any)


def table(kind, shape, rng):
    """Masses [cell, group, label] of a kind that troubles solvers."""
    cells, groups, labels = shape
    masses = rng.exponential(size=shape)
    if kind == "sparse":
        masses = rng.poisson(1.5 / (groups * labels), shape)
    elif kind == "deterministic":
        masses *= np.eye(groups * labels)[rng.integers(groups * labels, size=cells)].reshape(shape)
    elif kind == "independent":
        masses = np.einsum("x,a,y->xay", *(rng.random(size) for size in shape))
    elif kind == "rare":
        masses *= 10 ** rng.uniform(-9, 0, (cells, 1, 1)) * 10 ** rng.uniform(-3, 0, shape)
    elif kind == "empty pairs":
        masses *= (np.add.outer(np.arange(groups), np.arange(labels)) % 3 != 2)[None]
    elif kind == "chain":
        masses = masses[:, :, :1] * rng.gamma(0.5, size=(groups, labels))
    return masses / masses.sum()


def parts(result):
    return np.array([getattr(result, part) for part in PARTS])


def from_rows(rows):
    places = np.array([row[:3] for row in rows], dtype=int)
    joint = np.zeros(places.max(axis=0) + 1)
    np.add.at(joint, tuple(places.T), [row[3] for row in rows])
    return joint


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        (lambda a, b: a ^ b, [0, 0, 0, 1]),
        (lambda a, b: a & b, [1.5 - 0.75 * np.log2(3), 0, 0, 0.5]),
        (lambda a, b: a + b, [0.5, 0, 0, 1]),
        (lambda a, b: 2 * a + b, [0, 1, 1, 0]),
        (lambda a, b: b, [0, 0, 1, 0]),
    ],
    ids=["xor", "and", "sum", "copy", "second"],
)
def test_gates(gate, expected):
    joint = from_rows([(gate(a, b), a, b, 1) for a in (0, 1) for b in (0, 1)])
    assert parts(fb.pid(joint)) == pytest.approx(expected, abs=1e-9)


def test_published_decompositions(shared):
    entries = json.loads((shared / "reference/pid_published.json").read_text())
    assert entries
    for entry in entries:
        result = fb.pid(from_rows(entry["pmf"])).to_dict()
        for part in (part for part in PARTS if entry[part] is not None):
            assert result[part] == pytest.approx(entry[part], abs=entry["tolerance"]), entry["name"]


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_agrees_with_cvxpy_for_each_target(kind, shape):
    masses = table(kind, shape, np.random.default_rng(shape))
    for axes in [(0, 1, 2), (1, 0, 2), (2, 1, 0)]:
        joint = masses.transpose(axes)
        result = fb.pid(joint)
        assert result.gap <= 1e-9
        assert result.shared == pytest.approx(shared_by_cvxpy(joint), abs=2e-6)


@pytest.mark.parametrize("seeds", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", KINDS)
def test_every_position_of_the_wide_axis_is_certified(kind, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        masses = table(kind, (rng.choice([9, 60, 300]), *rng.integers(2, [11, 6])), rng)
        for target, a, b in permutations(range(3)):
            assert fb.pid(masses.transpose(target, a, b)).gap <= 1e-9


def test_masses_many_orders_apart_are_certified():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = rng.choice([2, 3, 7], 3)
        assert fb.pid(10 ** rng.uniform(-rng.choice([15, 300]), 0, shape)).gap <= 1e-9


@given(count_tables)
def test_parts_are_not_negative_and_add_up_to_the_informations(counts):
    joint, result = counts / counts.sum(), fb.pid(counts)
    assert parts(result).min() >= 0
    wanted = [information(m) for m in (joint.sum(2), joint.sum(1), joint.reshape(len(joint), -1))]
    found = [result.shared + result.unique_a, result.shared + result.unique_b, parts(result).sum()]
    assert found == pytest.approx(wanted, abs=1e-8)


@given(count_tables, st.integers(0, 2), st.integers(0, 99))
def test_levels_can_be_renamed_split_or_left_empty(counts, axis, seed):
    rng = np.random.default_rng(seed)
    pieces = np.concatenate([0.3 * counts, 0.7 * counts, 0 * counts], axis=axis)
    changed = fb.pid(rng.permutation(pieces, axis=axis))
    assert parts(changed) == pytest.approx(parts(fb.pid(counts)), abs=1e-8)


@given(count_tables)
def test_swapping_the_sources_swaps_their_unique_parts(counts):
    swapped = parts(fb.pid(counts.transpose(0, 2, 1)))
    assert swapped[[0, 2, 1, 3]] == pytest.approx(parts(fb.pid(counts)), abs=1e-8)


def test_independent_systems_add_up():
    """The two closed forms, on the factors, must match the general solver on their product."""
    rng = np.random.default_rng(0)
    first, second = rng.gamma(0.5, size=(2, 3, 4)), rng.gamma(0.5, size=(5, 2, 2))
    together = parts(fb.pid(np.kron(first, second)))
    assert together == pytest.approx(parts(fb.pid(first)) + parts(fb.pid(second)), abs=1e-8)


def test_conditional_parts_are_the_mean_over_conditions():
    joint = np.random.default_rng(1).exponential(size=(3, 4, 2, 3)) * [1, 0, 5]
    shares = joint.sum(axis=(0, 1, 2)) / joint.sum()
    result = fb.conditional_pid(joint)
    expected = sum(shares[z] * shared_by_cvxpy(joint[..., z]) for z in (0, 2))
    assert result.shared == pytest.approx(expected, abs=1e-6)
    by_chain_rule = information(joint.reshape(3, -1) / joint.sum()) - information(
        joint.sum(axis=(1, 2)) / joint.sum()
    )
    assert parts(result).sum() == pytest.approx(by_chain_rule, abs=1e-8)


@pytest.mark.parametrize("scale", [1e-310, 1, 1e308])
def test_scale_does_not_matter_and_the_input_is_left_alone(scale):
    joint = from_rows([(0, 0, 0, scale), (1, 1, 1, scale)])
    joint.flags.writeable = False
    assert fb.pid(joint).shared == pytest.approx(1)


@pytest.mark.parametrize(
    ("joint", "message"),
    [
        ([[[1, np.nan]]], r"joint\[0, 0, 1\] is NaN"),
        ([[[1], [-2]]], r"joint\[0, 1, 0\] is negative \(-2\)"),
        ([[[np.inf]]], "infinite"),
        (np.zeros((2, 2, 2)), "all zeros"),
        (np.zeros((2, 0, 2)), "empty"),
        (np.ones((2, 2)), r"3 axes.*\(2, 2\)"),
        ([[[1, 2], [3]]], "rectangular"),
        ([[["a"]]], "real numbers"),
        (np.ones((2, 2, 2), complex), "real numbers"),
    ],
)
def test_bad_input_is_named(joint, message):
    with pytest.raises(fb.InputError, match=message):
        fb.pid(joint)


def test_two_wide_axes_are_refused_unless_the_target_is_binary_or_levels_merge():
    rng = np.random.default_rng(0)
    with pytest.raises(fb.InputError, match=r"too large.*400, 3 and 400 levels"):
        fb.pid(rng.random((3, 400, 400)))
    assert fb.pid(rng.random((2, 400, 400))).gap <= 1e-9
    small = rng.random((3, 4, 4))
    repeated = fb.pid(np.tile(small, (1, 100, 100)))
    assert parts(repeated) == pytest.approx(parts(fb.pid(small)), abs=1e-8)


def test_an_unconverged_value_is_not_returned(monkeypatch):
    monkeypatch.setattr(interior, "_USUAL_STEPS", 0)
    monkeypatch.setattr(interior, "_MOST_STEPS", 2)
    with pytest.raises(ConvergenceError, match="certified only"):
        fb.pid(np.random.default_rng(0).random((3, 4, 5)))
