"""The levels of a label or sensitive column: cut, folded together, and checked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Floats
from fairbound.data.bins import cut, given_edges
from fairbound.data.cells.values import Values
from fairbound.data.cells.words import folded, spelled
from fairbound.data.ranks import rank
from fairbound.errors import InputError, require_known

# More distinct numbers than this are a quantity, unless `categorical` says otherwise.
MOST_CODES = 20

_LOOSE_PUNCTUATION = re.compile(r"""^["']+|[.,;:!"']+$|(?<=[^\W\d])[-_./](?=[^\W\d])""")
_SYNONYMS = {"true": "1", "1": "true", "false": "0", "0": "false"}


@dataclass(frozen=True, eq=False)
class Levels:
    """`codes[row]` indexes `names`, and is -1 where the row has no value."""

    codes: Codes
    names: tuple[str, ...]


def find_levels(name: str, values: Values, points: Sequence[float | str] | None) -> Levels:
    """The levels of one column. Words that differ only in case or spacing are one level."""
    if values.kind == "nested":
        raise InputError(f"{name!r} holds lists or records, where single values are needed.")
    if points is not None:
        places, names = cut(values, given_edges(name, points, values))
    else:
        _refuse_quantity(name, values)
        names = values.names()[: len(values.numbers)]
        places = np.arange(len(names), dtype=np.int32)
    keys = [folded(word) for word in values.words]
    commonest: dict[str, str] = {}
    for at in np.argsort(-values.counts[len(places) : -1], kind="stable") if keys else ():
        commonest.setdefault(keys[at], values.words[at])
    ordered = sorted(commonest, key=_natural)
    place_of = {key: place for place, key in enumerate(ordered, len(names))}
    target = np.array([*places, *(place_of[key] for key in keys), -1], dtype=np.int32)
    return Levels(target.take(values.index), (*names, *(commonest[key] for key in ordered)))


def _natural(key: str) -> tuple[bool, int, str]:
    """Sorts codes such as 2 and 10 as numbers."""
    return not key.isdecimal(), len(key) if key.isdecimal() else 0, key


def _refuse_quantity(name: str, values: Values) -> None:
    if len(values.numbers) <= MOST_CODES:
        return
    middle = values.spell(float(np.round(np.nanmedian(values.per_row()), 2)))
    point = repr(middle) if values.kind == "date" else middle
    raise InputError(
        f"{name!r} is continuous: it holds {len(values.numbers):,} different {values.kind}s. "
        f"Give cut points, such as cuts={{{name!r}: [{point}]}} (--cuts {name}={middle}). "
        f"If its values are only codes, use categorical=[{name!r}] (--categorical {name})."
    )


def refuse_twins(name: str, levels: Sequence[str]) -> None:
    """Stop at levels that differ only in punctuation, which may or may not mean the same."""
    seen: dict[str, str] = {}
    for level in sorted(levels, key=len):
        twin = seen.setdefault(_LOOSE_PUNCTUATION.sub("", folded(level)) or level, level)
        if twin != level:
            raise InputError(
                f"{name!r} holds both {twin!r} and {level!r}, which look like one value. Join "
                f"them with recode={{{name!r}: {{{level!r}: {twin!r}}}}} (--recode {name} "
                f"{level!r} {twin!r}), or give one of them a new name that way to keep them apart."
            )


def place_of(value: object, names: Sequence[str]) -> int | None:
    """Which level a user's value is, if any. True and 1 stand in for each other."""
    keys, key = [folded(name) for name in names], folded(spelled(value))
    return next((keys.index(k) for k in (key, _SYNONYMS.get(key)) if k and k in keys), None)


def require_level(what: str, value: object, names: Sequence[str]) -> int:
    """Which level a user's value is. A misspelt one gets a suggestion."""
    place = place_of(value, names)
    if place is None:
        require_known(what, spelled(value), names)
    return place or 0


def usual_favorable(labels: Sequence[str], weight: Floats) -> int:
    """The label that is 1, true or yes; else the one of least `weight`, and of several the last."""
    for usual in ("1", "yes"):
        if (place := place_of(usual, labels)) is not None:
            return place
    return len(labels) - 1 - int(weight[::-1].argmin())


def intersect(parts: Sequence[Levels]) -> Levels:
    """One level for each combination that occurs. A row that lacks any part has none."""
    joint = parts[0]
    for part in parts[1:]:
        size = len(part.names)
        known = (joint.codes >= 0) & (part.codes >= 0)
        pairs, codes = rank(np.where(known, joint.codes.astype(np.int64) * size + part.codes, -1))
        names = [f"{joint.names[p // size]} & {part.names[p % size]}" for p in pairs if p >= 0]
        joint = Levels(codes - np.int32(len(pairs) - len(names)), tuple(names))
    return joint
