import numpy as np
import pytest

KINDS = ["dense", "sparse", "certain", "independent", "rare", "counts", "split", "gappy", "near"]


def random_table(kind, cells, groups, labels, seed=0):
    """Masses [cell, group, label] of a kind that is hard for a solver in its own way."""
    rng = np.random.default_rng(seed)
    shape = (cells, groups, labels)
    masses = rng.gamma(1, size=shape)
    by_label = rng.random((cells, 1, labels))
    masses = {
        "dense": masses,
        "sparse": masses * (rng.random(shape) < 0.2),
        "certain": masses * np.eye(labels)[rng.integers(labels, size=cells)][:, None, :],
        "independent": by_label * rng.random((groups, 1)),
        "rare": masses * 10 ** (rng.uniform(-6, 0, (cells, 1, 1)) + rng.uniform(-3, 0, shape[1:])),
        "counts": rng.poisson(0.7 * masses).astype(float),
        "split": masses * np.eye(groups)[rng.integers(groups, size=cells)][:, :, None],
        "gappy": masses * (rng.random(shape[1:]) < 0.7),
        "near": by_label * rng.random(shape[1:]) * (1 + 1e-3 * masses),
    }[kind]
    masses[0, 0, 0] += not masses.any()
    return masses / masses.sum()


@pytest.fixture(scope="session")
def table():
    return random_table


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param
