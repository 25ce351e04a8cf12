"""The random linear causal graphs of Aldarmini and Nafea (equations 10 and 11)."""

from dataclasses import asdict, dataclass
from itertools import product
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from fairbound.analyses.arguments import check_share, require_count
from fairbound.arrays import Floats
from fairbound.errors import InputError

_DIRECT_WEIGHT = 2.0
_CONFOUNDED_LABEL_CHANCE = 0.5
_GRAPHS_PER_SETTING = 3
# Effects cost the cube of the number of variables; this many take a few seconds.
_MOST_VARIABLES = 2_000
# The mean and variance of Gamma(2, 1) and of Uniform(0, 2), which confounders follow in turn.
_CONFOUNDER_MOMENTS = ((2.0, 2.0), (1.0, 1 / 3))


@dataclass(frozen=True)
class Parameters:
    """How a graph is drawn.

    Parameters
    ----------
    features
        The number of columns, x1 to xn, in causal order.
    density
        The chance of each edge into a feature, from the group, a confounder or an earlier feature.
    label_density
        The chance of each edge from a feature to the label.
    direct_link
        Whether the group acts on the label directly.
    confounders
        The number of hidden causes. They are Gamma(2, 1) and Uniform(0, 2) in turn.
    group_share
        The share of rows in group 1.
    threshold
        The label is 1 where its soft value is this many standard deviations above the mean.
    standardize
        Scale each feature to variance 1 before it acts on others. The paper does not, so its
        features grow along the causal order, and in a wide graph the later ones are near copies.
    """

    features: int = 4
    density: float = 0.6
    label_density: float = 0.7
    direct_link: bool = False
    confounders: int = 0
    group_share: float = 0.6
    threshold: float = 0.0
    standardize: bool = False

    def __post_init__(self) -> None:
        require_count("features", self.features, most=_MOST_VARIABLES)
        require_count("confounders", self.confounders, least=0, most=_MOST_VARIABLES)
        check_share("density", self.density)
        check_share("label_density", self.label_density)
        check_share("group_share", self.group_share, ends=False)
        if not (isinstance(self.threshold, Real) and isfinite(self.threshold)):
            raise InputError(f"threshold must be a finite number, not {self.threshold!r}.")
        for name in ("direct_link", "standardize"):
            if getattr(self, name) not in (False, True):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")


PAPER_GRID = tuple(
    Parameters(4, *setting)
    for setting in product(
        (0.2, 0.4, 0.6, 0.8),
        (0.5, 0.7, 0.9),
        (False, True),
        (0, 1, 2),
        (0.1, 0.6),
        (0.0, 0.15, 0.3, 0.45, 0.6),
    )
    for _ in range(_GRAPHS_PER_SETTING)
)


@dataclass(frozen=True, eq=False)
class Graph:
    """A weighted acyclic graph over `nodes`: the group, confounders, features and soft label.

    Each node is `noise[node]` times its own random source, plus `weights[parent, node]` times
    each parent. `effects[source, node]` is the same system solved for the sources.
    """

    parameters: Parameters
    weights: Floats
    noise: Floats
    effects: Floats

    @property
    def nodes(self) -> list[str]:
        """The names of the nodes, in causal order."""
        hidden = [f"z{number + 1}" for number in range(self.parameters.confounders)]
        features = [f"x{number + 1}" for number in range(self.parameters.features)]
        return ["group", *hidden, *features, "label"]

    @property
    def edges(self) -> dict[tuple[str, str], float]:
        """The weight of each edge, keyed by its parent and its child."""
        nodes = self.nodes
        return {
            (nodes[parent], nodes[child]): float(self.weights[parent, child])
            for parent, child in np.argwhere(self.weights)
        }

    @property
    def connected(self) -> bool:
        """Whether the group acts on some feature, and some feature acts on the label."""
        features = slice(1 + self.parameters.confounders, -1)
        return bool(self.weights[0, features].any() and self.weights[features, -1].any())

    def sample(self, rows: int, rng: np.random.Generator) -> Floats:
        """Draw [x1 … xn, group, label] × rows. The group and the label are 0 or 1."""
        roots = 1 + self.parameters.confounders
        sources = np.empty((len(self.noise), rows))
        sources[0] = rng.random(rows) < self.parameters.group_share
        for hidden in range(1, roots):
            sources[hidden] = rng.gamma(2, 1, rows) if hidden % 2 else rng.uniform(0, 2, rows)
        rng.standard_normal(out=sources[roots:])
        table = np.empty((self.parameters.features + 2, rows))
        np.matmul(self.effects[:, roots:].T, sources, out=table[:-1])
        mean, variance = _source_moments(self.parameters)
        on_label = self.effects[:, -1]
        cut = mean @ on_label + self.parameters.threshold * np.sqrt(variance @ on_label**2)
        table[-1] = table[-2] > cut
        table[-2] = sources[0]
        return table

    def to_dict(self) -> dict[str, Any]:
        """The graph as plain JSON values."""
        return {
            "parameters": {key: np.asarray(v).item() for key, v in asdict(self.parameters).items()},
            "nodes": self.nodes,
            "noise": dict(zip(self.nodes, self.noise.tolist(), strict=True)),
            "edges": [
                {"from": parent, "to": child, "weight": weight}
                for (parent, child), weight in self.edges.items()
            ],
        }


def draw_graph(parameters: Parameters, rng: np.random.Generator) -> Graph:
    """Draw the edges and their weights, which are uniform on [1, 2]."""
    roots = 1 + parameters.confounders
    size = roots + parameters.features + 1
    chance = np.zeros((size, size))
    chance[:, roots:-1] = parameters.density
    chance[1:roots, -1] = _CONFOUNDED_LABEL_CHANCE
    chance[roots:, -1] = parameters.label_density
    weights = (rng.random((size, size)) < np.triu(chance, 1)) * rng.uniform(1, 2, (size, size))
    weights[0, -1] = _DIRECT_WEIGHT * parameters.direct_link
    return _solved(parameters, weights)


def _solved(parameters: Parameters, weights: Floats) -> Graph:
    """Follow each source down the causal order, scaling the features on the way if asked."""
    size = len(weights)
    variance = _source_moments(parameters)[1]
    noise, effects = np.ones(size), np.eye(size)
    for node in range(1 + parameters.confounders, size):
        effects[:node, node] = effects[:node, :node] @ weights[:node, node]
        with np.errstate(over="ignore"):
            spread = np.sqrt(variance @ effects[:, node] ** 2)
        if not np.isfinite(spread):
            raise InputError(
                f"With {parameters.features} features at density {parameters.density}, values "
                "grow past what a float can hold. Lower density, or set standardize."
            )
        if parameters.standardize and node < size - 1:
            weights[:, node] /= spread
            effects[:, node] /= spread
            noise[node] /= spread
    return Graph(parameters, weights, noise, effects)


def _source_moments(parameters: Parameters) -> Floats:
    """[mean or variance, source]."""
    share = parameters.group_share
    hidden = [_CONFOUNDER_MOMENTS[number % 2] for number in range(parameters.confounders)]
    normal = [(0.0, 1.0)] * (parameters.features + 1)
    return np.array([(share, share * (1 - share)), *hidden, *normal]).T
