"""How each column is shown to the models.

A column's values are reduced to *keys*: its levels, its distinct numbers, or fine quantile bins
of them. Each key switches on a few inputs, in up to three blocks:

- a curve, for numbers: a linear term, hats of the rank at finer scales, and a step at the median;
- an indicator of each common or striking key, so that integer codes work as well as text;
- where keys are many, how the groups and labels fell among *other* rows with the same key.
"""

from dataclasses import dataclass

import numpy as np

from fairbound.arrays import Codes, Flags, Floats, Indices, Singles
from fairbound.data.rows import Column, Rows
from fairbound.estimators.folds import FOLDS

_QUANTILE_BINS = 256
_MOST_DISTINCT_NUMBERS = 4096
_FEW_KEYS = 24
_FEWEST_PEOPLE = 5
_COMMON_SHARE = 0.025
_STRIKING_BY_CHANCE = 0.01
_HAT_SCALES = (0.7, 0.5, 0.3, 0.2)
_STEP_SCALE = 0.25
_LINEAR_CLIP = 4.0
_LOUDEST = 30.0
_LEAST_STRENGTH = 2.0


@dataclass(frozen=True, eq=False)
class Encoding:
    """One column's `key[row]`, and the fixed inputs of each key as [key, input] blocks.

    `tallies[fold, key, group or label]` is there when the column is target-encoded.
    """

    key: Codes
    keys: int
    blocks: tuple[Floats, ...]
    tallies: Floats | None

    @property
    def levels(self) -> int:
        """How many levels a model could tell apart."""
        inputs = sum(block.shape[1] for block in self.blocks)
        return self.keys if self.tallies is not None else min(self.keys, inputs + 1)

    def target_scores(self, held_out: int) -> Singles:
        """Shrunken log ratios [row's fold, key, group or label], for the model of one fold.

        A row's scores use neither its own fold nor the held-out one, so that training rows see
        them as noisy as new rows do.
        """
        if self.tallies is None:
            return np.zeros((FOLDS, self.keys, 0), np.float32)
        training = self.tallies.sum(axis=0) - self.tallies[held_out]
        others = np.maximum(training - self.tallies, 0.0)
        others[held_out] = training
        # Every row counts once among the groups and once among the labels.
        size = training.sum(axis=1, keepdims=True) / 2
        rate = (training.sum(axis=0) + 0.5) / (size.sum() + 1)
        seen = others.sum(axis=2, keepdims=True) / 2
        # One striking level among many dull ones would drown in their common prior.
        surprise = np.square(others - seen * rate) / (np.maximum(seen, 1) * rate * (1 - rate))
        excess = np.maximum(surprise / (2 * np.log(others[0].size) + 2) - 1, 1e-9)
        own_strength = np.maximum(np.maximum(seen, _FEWEST_PEOPLE) / excess, _LEAST_STRENGTH)
        strength = np.minimum(_prior_strength(training, size, rate), own_strength)
        smoothed = (others + strength * rate) / (seen + strength)
        return np.asarray(np.log(smoothed / rate), np.float32)


def _prior_strength(tally: Floats, size: Floats, rate: Floats) -> Floats:
    """How many rows the overall rate is worth, by the moments of a beta-binomial."""
    seen = size[:, 0] > 0
    scatter = (np.square(tally - size * rate)[seen] / size[seen]).sum(axis=0) / (rate * (1 - rate))
    excess = (scatter - (seen.sum() - 1)) / max(size.sum() - seen.sum(), 1.0)
    return np.asarray(np.clip(1 / np.maximum(excess, 1e-4) - 1, _LEAST_STRENGTH, None))


def encode(column: Column, rows: Rows, fold: Codes, people: Floats) -> Encoding:
    """Encode one column. `people[row]` is the row's weight in effective observations."""
    if column.numbers is None:
        key, number, is_exact = column.codes, np.full(len(column.levels), np.nan), True
    else:
        key, number, is_exact = _number_keys(column.numbers, column.codes, people)
    size = _add_up(key, people, len(number))
    is_number = ~np.isnan(number)
    few = len(number) <= _FEW_KEYS
    common = (size >= _FEWEST_PEOPLE) & (
        few | ~is_number & (is_number.any()) | (size >= _COMMON_SHARE * size.sum())
    )
    tallies = _tallies(key, len(number), rows, fold, people) if is_exact and not few else None
    blocks = [_indicators(common, size)]
    if tallies is not None and (striking := _striking(tallies.sum(axis=0), common)).any():
        blocks.append(_indicators(striking, size))
    if is_number.sum() > 2:
        blocks.append(_curve(number, size))
    return Encoding(key, len(number), tuple(block for block in blocks if block.size), tallies)


def _striking(tally: Floats, common: Flags) -> Flags:
    """The few rare keys whose `tally[key, group or label]` is furthest beyond chance.

    Target scores share one slope, which understates such a key among many dull ones. The bar is
    so high that choosing on all rows lets next to no noise into the held-out scores.
    """
    size = tally.sum(axis=1, keepdims=True) / 2
    rate, own = (tally.sum(axis=0) + 0.5) / (size.sum() + 1), tally / np.maximum(size, 1e-12)
    odds = [own / rate, (1 - own) / (1 - rate)]
    for_and_against = np.log(np.maximum(odds, 1e-12)) * [own, 1 - own]
    evidence = (size * for_and_against.sum(axis=0)).max(axis=1)
    evidence[common | (size[:, 0] < _FEWEST_PEOPLE)] = 0
    bar = max(np.log(tally.size / _STRIKING_BY_CHANCE), np.sort(evidence)[-_FEW_KEYS - 1])
    return np.asarray(evidence > bar)


def _number_keys(numbers: Floats, codes: Codes, people: Floats) -> tuple[Codes, Floats, bool]:
    """Each row's key, each key's number (NaN for a gap or a word), and whether none was merged."""
    known = ~np.isnan(numbers)
    distinct, place = np.unique(numbers[known], return_inverse=True)
    size = _add_up(place, people[known], len(distinct))
    # Only ratios matter from here on, and the largest doubles would overflow.
    distinct = distinct / (np.abs(distinct).max(initial=0.0) or 1.0)
    # Numbers that repeat this often may be codes, and must be told apart.
    is_exact = len(distinct) <= max(_FEW_KEYS, min(_MOST_DISTINCT_NUMBERS, size.sum() / 4))
    if not is_exact:
        fine_bin = (_midranks(size) * _QUANTILE_BINS).astype(np.int64)
        merged = np.unique(fine_bin, return_inverse=True)[1]
        distinct = np.bincount(merged, distinct * size) / np.bincount(merged, size)
        place = merged[place]
    words, word = np.unique(codes[~known], return_inverse=True)
    key = np.empty(len(numbers), np.int32)
    key[known], key[~known] = place, len(distinct) + word
    return key, np.concatenate([distinct, np.full(len(words), np.nan)]), is_exact


def _add_up(slot: Codes | Indices, amount: Floats, slots: int) -> Floats:
    return np.asarray(np.bincount(slot, amount, slots), np.float64)


def _midranks(size: Floats) -> Floats:
    return np.asarray((np.cumsum(size) - size / 2) / size.sum())


def _indicators(common: Flags, size: Floats) -> Floats:
    """One input for each common key, and one for all the others together.

    The penalties are sized for inputs of about unit variance. Left at 1, a rare level's indicator
    would be silenced even if only one group ever had it.
    """
    inputs = int(common.sum())
    level = np.where(common, np.cumsum(common) - 1, inputs)
    people = _add_up(level, size, inputs + 1)
    loudness = np.clip(
        np.sqrt(2 * size.sum() / np.maximum(people * max(inputs, 1), 1e-12)), 1, _LOUDEST
    )
    wanted = (people >= _FEWEST_PEOPLE) & (people < size.sum() - _FEWEST_PEOPLE / 2)
    return np.asarray(np.diag(loudness)[level][:, wanted])


def _curve(number: Floats, size: Floats) -> Floats:
    """A robustly scaled linear term, hats whose finer scales count for less, and one step."""
    known = ~np.isnan(number)
    values, rank = number[known], _midranks(size[known])
    low, high = np.interp([0.02, 0.98], rank, values)
    if low == high:
        low, high = values[0], values[-1]
    core = (np.clip(values, low, high) - low) / (high - low)
    centre = np.average(core, weights=size[known])
    spread = np.sqrt(np.average(np.square(core - centre), weights=size[known]))
    scaled = ((values - low) / (high - low) - centre) / max(spread, 1e-12)
    inputs = [np.clip(scaled, -_LINEAR_CLIP, _LINEAR_CLIP), 2 * rank - 1]
    for depth, scale in enumerate(_HAT_SCALES):
        position = rank * 2**depth
        if 2 ** (depth + 1) < len(values):
            inputs += [
                scale * np.maximum(0, 1 - abs(2 * (position - hat) - 1)) for hat in range(2**depth)
            ]
    if len(values) > _FEW_KEYS:
        inputs.append(_STEP_SCALE * np.sign(rank - 0.5))
    block = np.zeros((len(number), len(inputs)))
    block[known] = np.column_stack(inputs)
    return block


def _tallies(key: Codes, keys: int, rows: Rows, fold: Codes, people: Floats) -> Floats:
    width = len(rows.groups) + len(rows.labels)
    start = (fold.astype(np.int64) * keys + key) * width
    slots = np.concatenate([start + rows.group, start + len(rows.groups) + rows.label])
    return _add_up(slots, np.tile(people, 2), FOLDS * keys * width).reshape(FOLDS, keys, width)
