import pandas as pd
import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError


def players(frame, **options):
    return load(frame, Options("approved", "sex", **options)).describe()["players"]


@pytest.mark.parametrize("how", [{}, {"dtype": int}, {"drop_first": True}, {"prefix_sep": "="}])
def test_a_one_hot_family_is_one_player(loans, how):
    frame = loans.rename(columns={"children": "home_size", "city": "home_city"})
    frame = pd.get_dummies(frame, columns=["home_size", "home_city"], **how)
    found = players(frame)
    assert list(found)[-2:] == ["home_size", "home_city"]
    assert found["home_size"] == [name for name in frame if name.startswith("home_size")]
    assert len(players(frame, families={})) == frame.shape[1] - 2


def test_unrelated_flags_stay_apart(loans):
    at = loans.index
    frame = loans.assign(has_a=at % 2, has_b=at % 3 == 0, rare_a=at == 1, rare_b=at == 2)
    assert all(len(columns) == 1 for columns in players(frame).values())


def test_a_family_can_be_named(loans):
    assert players(loans, families={"money": ["income", "balance"]})["money"] == [
        "income",
        "balance",
    ]


@pytest.mark.parametrize(
    ("families", "said"),
    [
        ({"f": ["income"], "g": ["income"]}, "in both"),
        ({"f": ["sex"]}, "not a feature"),
        ({"city": ["income"]}, "name of its own"),
    ],
)
def test_a_bad_family_is_explained(loans, families, said):
    with pytest.raises(InputError, match=said):
        players(loans, families=families)
