"""The compiled steps of the masked network: one hidden layer, trained by Adam.

All weights are rows of one array [row, HIDDEN]: a row for each input, then one for each class,
then the hidden layer's bias, then rows that hold the classes' biases. The first hidden units have
no activation, so effects that merely add up need not pass through one.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairbound.arrays import Codes, Flags, Floats, Indices, Singles
from fairbound.compiled import repeatable_kernel

Places = NDArray[np.uint32]

HIDDEN = 64
LINEAR_UNITS = 8
BATCH = 128
_LEAST_ACTIVITY = np.where(np.arange(HIDDEN) < LINEAR_UNITS, -np.inf, 0).astype(np.float32)
# No class is called impossible, which keeps one surprise from swamping a mean log loss.
_LOWEST_LOGIT = np.float32(-16)
_MOST_RIDGE_ON_REST = 10
# An input's penalty halves at this squared norm and fades beyond, so that one which has proved
# itself is hardly shrunk. Sharp edges need that.
_LARGE_SQUARE = 0.25


class Inputs(NamedTuple):
    """The inputs that each row switches on, as a sparse matrix over all columns' keys.

    Key k = `key[row, column]` owns the entries from `start[k]` to `start[k + 1]`, each with an
    `source` row of the weights and a `value[row's fold, entry]`. Column c belongs to `player[c]`.
    No row has more than `most_entries`.
    """

    key: Codes
    player: Codes
    start: Codes
    source: Codes
    value: Singles
    fold: Codes
    most_entries: int


class Penalty(NamedTuple):
    """The weight rows from `first[b]` to `last[b]` pay ridge[b]·‖w‖²/2 + lasso[b]·‖w‖.

    A class's weights are the sum of an effect of its group, one of its label, and a rest that is
    its own. Each effect pays `effect_ridge` once, however many classes share it.
    """

    first: Codes
    last: Codes
    ridge: Floats
    lasso: Floats
    labels: int
    effect_ridge: float


@repeatable_kernel
def aligned_zeros(rows: int) -> Singles:
    """[rows, HIDDEN]. Numba aligns arrays for vector loads, which NumPy does not; it saves 25%."""
    return np.zeros((rows, HIDDEN), np.float32)


@repeatable_kernel
def _next_random(state: np.uint64) -> tuple[np.uint64, float]:
    """A linear congruential step: Numba's own generators cost more than the rest of a mask."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, float(state >> np.uint64(40)) / 16777216.0


@repeatable_kernel
def logits(hidden: Singles, heads: Singles, model: Codes, classes: int) -> Singles:
    """[row, class], at most 0, from the units' summed inputs `hidden[row, HIDDEN]`.

    `heads[model]` holds a network's weights from the first class on.
    """
    scores = np.empty((len(hidden), classes), np.float32)
    for row in range(len(hidden)):
        own, top = np.uint32(model[row]), np.float32(-np.inf)
        for outcome in range(classes):
            logit = heads[own, classes + 1 + outcome // HIDDEN, outcome % HIDDEN]
            for unit in range(HIDDEN):
                summed, least = hidden[row, unit], _LEAST_ACTIVITY[unit]
                logit += heads[own, outcome, unit] * (summed if summed > least else least)
            scores[row, outcome] = logit
            top = logit if logit > top else top
        for outcome in range(classes):
            scores[row, outcome] = max(scores[row, outcome] - top, _LOWEST_LOGIT)
    return scores


@repeatable_kernel
def _square(weights: Singles) -> np.float32:
    total = np.float32(1e-6)
    for place in range(len(weights)):
        total += weights[place] * weights[place]
    return total


@repeatable_kernel
def _adam_step(
    weights: Singles,
    gradient: Singles,
    moments: Singles,
    penalty: Penalty,
    strictness: float,
    rate: float,
    step: int,
) -> None:
    """Apply and clear the batch's summed `gradient`. `moments` is [2, row, HIDDEN]."""
    size = np.float32(rate * math.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    flat = weights.reshape(-1)
    for block in range(len(penalty.first)):
        first, last = penalty.first[block], penalty.last[block]
        norm = math.sqrt(_square(flat[first * HIDDEN : last * HIDDEN]))
        decay = strictness * (penalty.ridge[block] + penalty.lasso[block] / norm)
        for row in range(first, last):
            own = np.float32(decay / (1 + _square(weights[row]) / _LARGE_SQUARE))
            _adam_update(weights[row], gradient[row], moments[0, row], moments[1, row], own, size)


@repeatable_kernel
def _adam_update(
    weights: Singles,
    gradient: Singles,
    mean: Singles,
    power: Singles,
    decay: np.float32,
    size: np.float32,
) -> None:
    single = np.float32
    for place in range(len(weights)):
        slope = gradient[place] * single(1 / BATCH) + decay * weights[place]
        # The tiny constants keep idle weights out of slow subnormal arithmetic.
        mean[place] = single(0.9) * mean[place] + single(0.1) * slope + single(1e-16)
        power[place] = single(0.99) * power[place] + single(0.01) * slope * slope + single(1e-10)
        weights[place] -= size * mean[place] / np.sqrt(power[place])
        gradient[place] = 0


@repeatable_kernel
def _penalise_classes(
    head: Singles, gradient: Singles, classes: int, labels: int, ridge: float
) -> None:
    """Add the gradient of the classes' ridge to a batch's summed `gradient`."""
    groups = classes // labels
    # All that is particular to pairs has, together, about the room of one effect.
    on_rest = min((groups - 1) * (labels - 1), _MOST_RIDGE_ON_REST)
    # The mean weights of each group, then of each label, then of all classes.
    means = np.zeros((groups + labels + 1, HIDDEN), np.float32)
    for outcome in range(classes):
        for unit in range(HIDDEN):
            means[outcome // labels, unit] += head[outcome, unit] / np.float32(labels)
            means[groups + outcome % labels, unit] += head[outcome, unit] / np.float32(groups)
            means[groups + labels, unit] += head[outcome, unit] / np.float32(classes)
    for outcome in range(classes):
        for unit in range(HIDDEN):
            overall = means[groups + labels, unit]
            of_group = means[outcome // labels, unit] - overall
            of_label = means[groups + outcome % labels, unit] - overall
            rest = head[outcome, unit] - overall - of_group - of_label
            slope = overall + of_group / labels + of_label / groups + on_rest * rest
            gradient[outcome, unit] += BATCH * ridge * slope


@repeatable_kernel
def train(
    weights: Singles,
    moments: Singles,
    inputs: Inputs,
    playing: Flags,
    outcome: Codes,
    classes: int,
    first_class: int,
    penalty: Penalty,
    order: Indices,
    rates: Floats,
    strictness: Floats,
    steps_done: int,
    seed: int,
) -> None:
    """Take one step at each of `rates`, on the next batch of `order`, under random masks.

    `strictness[step]` scales the whole penalty.
    """
    gradient = np.zeros(weights.shape, np.float32)
    hidden = np.empty((BATCH, HIDDEN), np.float32)
    head, only_model = weights[first_class:], np.zeros(BATCH, np.int32)
    most = BATCH * inputs.most_entries
    slot, source, scale = (
        np.empty(most, np.uint32),
        np.empty(most, np.uint32),
        np.empty(most, np.float32),
    )
    state = np.uint64(seed)
    for step in range(len(rates)):
        batch = order[step * BATCH : (step + 1) * BATCH]
        state, count = _draw_terms(state, inputs, playing, batch, slot, source, scale)
        for place in range(BATCH):
            for unit in range(HIDDEN):
                hidden[place, unit] = weights[first_class + classes, unit]
        _add_rows(hidden, slot[:count], weights, source, scale)
        error = logits(hidden, head.reshape((1, -1, HIDDEN)), only_model, classes)
        _to_errors(error, outcome, batch)
        _back_to_hidden(error, hidden, head, gradient[first_class:])
        _add_rows(gradient, source[:count], hidden, slot, scale)
        strict = strictness[step]
        _penalise_classes(
            head, gradient[first_class:], classes, penalty.labels, strict * penalty.effect_ridge
        )
        _adam_step(weights, gradient, moments, penalty, strict, rates[step], steps_done + step + 1)


@repeatable_kernel
def _add_rows(total: Singles, into: Places, rows: Singles, taken: Places, scale: Singles) -> None:
    """total[into[k]] += scale[k] · rows[taken[k]]: the first layer, or its gradient."""
    for term in range(len(into)):
        target, origin, factor = into[term], taken[term], scale[term]
        for unit in range(HIDDEN):
            total[target, unit] += factor * rows[origin, unit]


@repeatable_kernel
def _draw_terms(
    state: np.uint64,
    inputs: Inputs,
    playing: Flags,
    batch: Indices,
    slot: Places,
    source: Places,
    scale: Singles,
) -> tuple[np.uint64, int]:
    """Show each row a random subset of the players, and list and count the inputs switched on.

    The keep rate is uniform, as Shapley weights are, but for a fifth of the draws that keep all:
    the frontier and the effects of dropping a column rest on the largest subsets. Terms come
    column by column, so that a column's weights stay in the nearest cache.
    """
    keep_rate, shown = np.empty(BATCH), np.empty(BATCH, np.uint32)
    for place in range(BATCH):
        state, draw = _next_random(state)
        keep_rate[place] = 1.25 * draw
    count, kept, last = 0, 0, -1
    for column, player in enumerate(inputs.player):
        if not playing[player]:
            continue
        if player != last:
            last, kept = player, 0
            for place in range(BATCH):
                state, draw = _next_random(state)
                shown[kept] = place
                kept += draw < keep_rate[place]
        for member in shown[:kept]:
            row = np.uint64(batch[member])
            key, fold = np.uint32(inputs.key[row, column]), np.uint32(inputs.fold[row])
            for entry in range(np.uint32(inputs.start[key]), np.uint32(inputs.start[key + 1])):
                slot[count], source[count], scale[count] = (
                    member,
                    inputs.source[entry],
                    inputs.value[fold, entry],
                )
                count += 1
    return state, count


@repeatable_kernel
def _to_errors(scores: Singles, outcome: Codes, batch: Indices) -> None:
    """Turn logits [row, class] into the gradient of the log loss with respect to them."""
    for place in range(BATCH):
        total = np.float32(0)
        for own in range(scores.shape[1]):
            scores[place, own] = math.exp(scores[place, own])
            total += scores[place, own]
        for own in range(scores.shape[1]):
            scores[place, own] /= total
        scores[place, outcome[batch[place]]] -= 1


@repeatable_kernel
def _back_to_hidden(error: Singles, hidden: Singles, head: Singles, gradient: Singles) -> None:
    """Add the gradient of the weights in `head`, and replace `hidden` by its own gradient."""
    classes = error.shape[1]
    active, back = np.empty(HIDDEN, np.float32), np.empty(HIDDEN, np.float32)
    for place in range(BATCH):
        for unit in range(hidden.shape[1]):
            active[unit], back[unit] = max(hidden[place, unit], _LEAST_ACTIVITY[unit]), 0
        for outcome in range(classes):
            slope = error[place, outcome]
            gradient[classes + 1 + outcome // HIDDEN, outcome % HIDDEN] += slope
            for unit in range(HIDDEN):
                back[unit] += slope * head[outcome, unit]
                gradient[outcome, unit] += slope * active[unit]
        for unit in range(hidden.shape[1]):
            hidden[place, unit] = back[unit] if active[unit] != 0 else np.float32(0)
            gradient[classes, unit] += hidden[place, unit]


@repeatable_kernel
def embed(weights: Singles, start: Codes, index: Codes, value: Singles) -> Singles:
    """What each key adds to the hidden units, as [key, HIDDEN]."""
    table = np.zeros((len(start) - 1, HIDDEN), np.float32)
    for key in range(len(table)):
        for entry in range(start[key], start[key + 1]):
            for unit in range(HIDDEN):
                table[key, unit] += value[entry] * weights[index[entry], unit]
    return table


@repeatable_kernel
def add_columns(
    hidden: Singles, tables: Singles, model: Codes, key: Codes, columns: Indices
) -> Singles:
    """`hidden[row, HIDDEN]` after these columns join, from `tables[model, key, HIDDEN]`."""
    joined = np.empty(hidden.shape, np.float32)
    for row in range(len(hidden)):
        table, place = np.uint32(model[row]), np.uint32(key[row, columns[0]])
        for unit in range(HIDDEN):
            joined[row, unit] = hidden[row, unit] + tables[table, place, unit]
        for column in range(1, len(columns)):
            place = np.uint32(key[row, columns[column]])
            for unit in range(HIDDEN):
                joined[row, unit] += tables[table, place, unit]
    return joined


@repeatable_kernel
def spread_weights(odds: Singles, weight: Floats) -> Floats:
    """Each row's weight, spread over the classes in proportion to `odds[row, class]`."""
    masses = np.empty(odds.shape)
    for row in range(len(odds)):
        total = 0.0
        for outcome in range(odds.shape[1]):
            total += odds[row, outcome]
        scale = weight[row] / total
        for outcome in range(odds.shape[1]):
            masses[row, outcome] = odds[row, outcome] * scale
    return masses
