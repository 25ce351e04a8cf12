import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairbound.solvers.shapley import Worth, exact_shapley, paired_order_shapley

PLACE = np.array([1, 0, 1], np.int32)


class FunctionGame:
    def __init__(self, function, players):
        self.function, self.players = function, players

    def worth(self, state):
        return Worth(self.function(state)[None], PLACE)

    def start(self):
        return ()

    def extend(self, state, player):
        return (*state, player)


def sampled(function, players, orders):
    game, rng = FunctionGame(function, players), np.random.default_rng(0)
    return np.mean([paired_order_shapley(game, rng.permutation(players)) for _ in range(orders)], 0)


def dividend_game(players, largest, seed):
    """A sum of unanimity games, each of which its members share equally."""
    rng = np.random.default_rng(seed)
    teams = [
        set(rng.choice(players, rng.integers(1, largest + 1), replace=False)) for _ in range(12)
    ]
    prizes = rng.normal(size=(12, 2))
    expected = np.zeros((players, 2))
    for team, prize in zip(teams, prizes, strict=True):
        expected[list(team)] += prize / len(team)
    return lambda own: 5 + np.array([team <= set(own) for team in teams]) @ prizes, expected[
        :, None, PLACE
    ]


@given(st.integers(1, 10), st.integers(0, 1000))
def test_exact_values(players, seed):
    function, expected = dividend_game(players, players, seed)
    assert exact_shapley(FunctionGame(function, players)) == pytest.approx(expected, abs=1e-10)


def test_one_pair_of_orders_is_exact_for_pairwise_games():
    function, expected = dividend_game(30, 2, 0)
    assert sampled(function, 30, orders=1) == pytest.approx(expected, abs=1e-10)


def test_sampled_values_converge():
    function, expected = dividend_game(20, 5, 1)
    assert sampled(function, 20, orders=500) == pytest.approx(expected, abs=0.1)
