import numpy as np
import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError


def predicted(y, models=("m",), options=None, **columns):
    table = {"x": [0, 1, 2, 3], "a": list("abab"), "y": y, **columns}
    rows = load(table, Options("y", "a", **options or {}), predictions=models).rows()
    assert list(rows.players) == ["x"]
    return rows.predictions["m"]


def test_a_probability_is_that_of_the_favourable_label():
    chances = [0.9, 0.2, 0.5, 0]
    assert predicted([0, 1, 1, 0], m=chances)[:, 1].tolist() == chances
    assert predicted([0, 1, 1, 0], options={"favorable": 0}, m=chances)[:, 0].tolist() == chances


def test_a_decision_is_matched_to_the_labels():
    assert predicted(list("pqrr"), m=list("Rqpp")).argmax(axis=1).tolist() == [2, 1, 0, 0]
    assert predicted([0, 1, 1, 0], m=[True] * 4).tolist() == [[0, 1]] * 4


def test_decisions_follow_the_recoding_of_the_label():
    options = {"recode": {"y": {"p.": "p"}}}
    assert predicted(["p", "p.", "q", "q"], options=options, m=["p.", "q"] * 2)[0, 0] == 1


@pytest.mark.parametrize("models", [["m"], {"m": {"r": "m_r", "q": "m_q", "p": "m_p"}}])
def test_each_label_can_have_its_own_probability(models):
    found = predicted(list("pqrr"), models, m_q=[0.3] * 4, m_p=[0.2] * 4, m_r=[0.5] * 4)
    np.testing.assert_allclose(found, [[0.2, 0.3, 0.5]] * 4)


@pytest.mark.parametrize(
    ("label", "columns", "said"),
    [
        ("pqpq", {"m": list("pqpz")}, "'m' holds 'z'"),
        ("pqpq", {"m": [0.1, None, 0.2, 0.3]}, "'m' is missing in 1"),
        ("pqpq", {"m": [0.1, 1.5, 0.2, 0.3]}, "'m' runs from 0.1 to 1.5"),
        ("pqrr", {"m": [0.1] * 4}, "3 labels"),
        ("pqrr", {"m_p": [0.5] * 4, "m_q": [0.5] * 4}, "labels are"),
        ("pqpq", {"m_p": [0.5] * 4, "m_q": [0.9] * 4}, "sum to 1"),
    ],
)
def test_bad_predictions_name_their_column(label, columns, said):
    with pytest.raises(InputError, match=said):
        predicted(list(label), **columns)
