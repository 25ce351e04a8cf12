"""Estimate many subsets that overlap, paying only once for the players that neighbours share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.threads import in_threads

Subset = frozenset[int]
_Found = TypeVar("_Found")

# The split into jobs must not depend on the thread count, since it sets the order of sums.
_FEW_JOBS, _MANY_JOBS, _MANY_SUBSETS = 4, 16, 256


def read_each(
    estimator: Estimator, subsets: Iterable[Subset], read: Callable[[Subset, Estimate], _Found]
) -> Iterator[tuple[Subset, _Found]]:
    """Yield each distinct subset with `read(subset, its estimate)`, working on threads.

    Leaving out each of n players takes about n·log n additions of a player, in place of n².
    """
    players = range(len(estimator.rows.players))
    ordered = sorted(set(subsets), key=lambda subset: [player in subset for player in players])
    if not ordered:
        return

    def reach(state: Any, held: Subset, part: Sequence[Subset]) -> tuple[Any, Subset]:
        common = frozenset.intersection(*part)
        return reduce(estimator.extend, sorted(common - held), state), common

    def visit(state: Any, held: Subset, part: Sequence[Subset]) -> list[tuple[Subset, _Found]]:
        state, held = reach(state, held, part)
        if len(part) == 1:
            # Asked directly, an estimator knows that nothing informative leaves just the prior.
            informed = held.difference(estimator.screened_out)
            return [
                (held, read(held, estimator.read(state) if informed else estimator.estimate(())))
            ]
        middle = len(part) // 2
        return visit(state, held, part[:middle]) + visit(state, held, part[middle:])

    root = reach(estimator.start(), frozenset(), ordered)
    size = -(-len(ordered) // (_MANY_JOBS if len(ordered) > _MANY_SUBSETS else _FEW_JOBS))
    jobs = [ordered[first : first + size] for first in range(0, len(ordered), size)]
    for found in in_threads(lambda part: visit(*root, part), jobs):
        yield from found
