"""Join related columns into one player."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from fairbound.arrays import Flags
from fairbound.data.cells.values import Values
from fairbound.errors import InputError

_SEPARATORS = "_=:."
# The fewest rows that would be in two unrelated columns at once, for none to count as evidence.
_TELLING = 5


def one_hot_families(features: Mapping[str, Values]) -> dict[str, tuple[str, ...]]:
    """Yes-or-no columns with one prefix, such as `job_a` and `job_b`, that exclude each other."""
    by_prefix = defaultdict(list)
    for name, values in features.items():
        if values.words == ("False", "True") or _is_zero_or_one(values):
            for separator in re.finditer(f"(?<=.)[{_SEPARATORS}]", name):
                by_prefix[name[: separator.start()]].append(name)
    families: dict[str, tuple[str, ...]] = {}
    taken: set[str] = set()
    for prefix in sorted(by_prefix, key=len):
        members = [name for name in by_prefix[prefix] if name not in taken]
        if len(members) > 1 and _exclusive([features[name].index == 1 for name in members]):
            common = os.path.commonprefix(members)  # noqa: RUF071
            name = common[: max(map(common.rfind, _SEPARATORS))]
            families[f"{name}_*" if name in features or name in families else name] = (*members,)
            taken.update(members)
    return families


def _is_zero_or_one(values: Values) -> bool:
    return values.distinct == 2 and values.numbers.tolist() == [0, 1]


def _exclusive(flags: Sequence[Flags]) -> bool:
    hot = sum(flag.astype(np.int32) for flag in flags)
    counts = np.array([np.count_nonzero(flag) for flag in flags], dtype=np.float64)
    overlaps = (counts.sum() ** 2 - np.square(counts).sum()) / 2 / len(flags[0])
    return bool(np.max(hot) == 1 and (np.min(hot) == 1 or overlaps >= _TELLING))


def name_players(
    features: Sequence[str], families: Mapping[str, Sequence[str]]
) -> dict[str, tuple[int, ...]]:
    """The positions of each player's columns. A column in no family plays alone."""
    family_of: dict[str, str] = {}
    for family, members in families.items():
        if not members or (family in features and family not in members):
            raise InputError(f"The family {family!r} needs some columns, and a name of its own.")
        for member in members:
            if member not in features:
                raise InputError(f"The family {family!r} names {member!r}, which is not a feature.")
            if family_of.setdefault(member, family) != family:
                raise InputError(f"{member!r} is in both {family_of[member]!r} and {family!r}.")
    players: dict[str, tuple[int, ...]] = {}
    for place, name in enumerate(features):
        player = family_of.get(name, name)
        players[player] = (*players.get(player, ()), place)
    return players
