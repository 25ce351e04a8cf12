import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.peers.frontier import whole_lp
from fairbound.solvers.frontier import FrontierSolver
from fairbound.solvers.frontier.cutting.relaxation import FairChannels, Relaxation
from fairbound.solvers.frontier.cutting.search import Search

SEEDS = st.integers(0, 2**32)


def achievable(rng, labels):
    """Likelihoods [pair, cell], and the channel of a random rule."""
    likelihoods = rng.dirichlet(np.ones(12), 2 * labels)
    return likelihoods, likelihoods @ rng.dirichlet(np.full(labels, 0.2), 12)


@given(SEEDS, st.integers(2, 4))
def test_an_achievable_channel_is_never_cut(seed, labels):
    likelihoods, channel = achievable(np.random.default_rng(seed), labels)
    assert Search(likelihoods, labels).cuts(channel) == []


@given(SEEDS, st.integers(2, 4))
def test_a_channel_just_out_of_reach_is_cut_by_six_pieces_that_spare_the_rest(seed, labels):
    rng = np.random.default_rng(seed)
    likelihoods, inside = achievable(rng, labels)
    scores = rng.normal(size=inside.shape)
    corner = likelihoods @ np.eye(labels)[(scores.T @ likelihoods).argmax(axis=0)]
    outside = 0.999 * corner + 0.001 * np.eye(labels)[scores.argmax(axis=1)]
    cuts = Search(likelihoods, labels).cuts(outside)
    assert bool(cuts) == (np.vdot(scores, outside - corner) > 1e-12)
    for pieces in cuts:
        assert pieces.shape[1] == 6
        assert np.abs(pieces).max() <= 1 + 1e-9
        cut, allowed, spared = (
            (pieces.T @ columns).max(axis=0).sum() for columns in (outside, likelihoods, inside)
        )
        assert cut > allowed >= spared - 1e-12


def test_the_procedure_deepens_a_random_start_but_can_stall_short_of_the_tied_one():
    rng = np.random.default_rng(0)
    likelihoods, perfect = rng.dirichlet(np.ones(12), 6), np.tile(np.eye(3), (2, 1))
    search, depths = Search(likelihoods, 3), []
    for start in rng.uniform(-1, 1, (40, 6, 6)):
        end = search.descend(perfect, start, (start.T @ perfect).argmax(axis=0), set())
        depths.append(search.depth(end, perfect))
        assert depths[-1] >= search.depth(start, perfect)
    assert 0 < min(depths) < max(depths) / 2 <= search.depth(search.cuts(perfect)[0], perfect)


@pytest.mark.parametrize("metric", ["equalized_odds", "demographic_parity"])
def test_the_two_published_steps_alone_reach_the_frontier(table, metric):
    masses = table("split", 40, 2, 2)
    shares = masses.sum(axis=0).ravel()
    likelihoods = masses.reshape(-1, 4).T / shares[:, None]
    fair = FairChannels(FrontierSolver(masses, fairness=metric).program, shares, 0.01)
    relaxation, search = Relaxation(fair, likelihoods), Search(likelihoods, 2)
    for _ in range(100):
        bound, maximiser, _ = relaxation.solve()
        for pieces in search.cuts(maximiser):
            relaxation.cut(pieces)
    assert bound == pytest.approx(whole_lp(masses, {metric: 0.01}), abs=1e-6)
