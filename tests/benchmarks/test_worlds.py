import numpy as np
import pytest

from benchmarks.worlds import WORLDS


def outcomes(frame, posterior):
    """Each row's own (group, label), one-hot and shaped like the posterior."""
    seen = np.zeros_like(posterior)
    seen[np.arange(len(frame)), frame["group"].str[1:].astype(int), frame["label"]] = 1
    return seen


@pytest.mark.parametrize("world", WORLDS.values(), ids=WORLDS)
def test_posteriors_are_calibrated_and_ignore_noise(world):
    frame = world.sample(20_000, seed=1)
    posterior = world.posterior(frame, world.informative)
    terms = ((outcomes(frame, posterior) - posterior) * posterior).sum(axis=(1, 2))
    assert abs(terms.mean()) < 4 * terms.std() / np.sqrt(len(terms))
    assert world.posterior(frame[:99], world.columns) == pytest.approx(posterior[:99])


def test_the_truth_matches_counting_a_large_sample():
    world = WORLDS["dense"]
    frame = world.sample(200_000)
    kept = [name for name in world.informative if name != "x2"]
    predicted = frame.groupby(kept)["label"].transform("mean") > 0.5
    rates = predicted.groupby(frame["group"]).mean()
    truth = world.bayes_rule(drop=["x2"])
    assert truth["accuracy"] == pytest.approx((predicted == frame["label"]).mean(), abs=0.004)
    assert truth["dp_gap"] == pytest.approx(np.ptp(rates), abs=0.008)
    whole = world.bayes_rule()
    assert sum(world.impacts()["dp"].values()) == pytest.approx(whole["group_information"])
    assert world.frontier()[1.0] == pytest.approx(whole["accuracy"], abs=0.002)
