"""Which estimator suits a table, and why."""

from fairbound.data import Dataset, Options, TooManyCountsError
from fairbound.data.rows import Rows
from fairbound.errors import InputError, listed
from fairbound.estimators.counts import Counts
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.estimators.tallies import as_repeated, is_tally
from fairbound.table import counting_bias, pointwise_information

# Bias is negligible below this share of the information found, or below this many bits.
_NEGLIGIBLE = (0.03, 0.001)
# An explicit `counts` is warned about only where its bias could change a reading.
_TOLERABLE = (0.1, 0.003)
# With this many rows for each combination, group and label, a model has nothing to add.
_DENSE = 200
_FEWEST_UNITS = 10


def choose_estimator(dataset: Dataset, options: Options) -> tuple[Estimator, str, list[str]]:
    """The fitted estimator, the reason for it, and any warnings."""
    if options.estimator == "counts":
        counts = Counts(_with_enough_units(dataset.counts()))
        return counts, "It was asked for.", _sparseness_warnings(counts.best_estimate())
    rows, note = _with_enough_units(dataset.rows()), ""
    # A sample's weights only scale it up to the whole table.
    if not dataset.sampled and is_tally(rows):
        is_survey = options.weight_kind == "survey"
        if options.estimator == "auto" and (is_survey or (rows.weight % 1).any()):
            reason = (
                "The table lists each combination once with its share, so it is the population."
            )
            return Counts(dataset.counts()), reason, []
        if not is_survey:
            rows = as_repeated(rows)
            note = " Each combination is listed once, so its weight was read as a count."
    reason, can_count = (
        ("It was asked for.", False) if options.estimator == "crossfit" else _judge(rows)
    )
    if can_count:
        try:
            return Counts(dataset.counts()), reason, []
        except TooManyCountsError:
            reason = "The table has too many distinct rows to count."
    return fit_estimator("crossfit", rows, options.seed), reason + note, []


def _judge(rows: Rows) -> tuple[str, bool]:
    """Whether counting loses next to nothing, and why."""
    if binned := [column.name for column in rows.columns if column.binned]:
        return f"Counting would lose information by putting {listed(binned)} into bins.", False
    whole = Counts(rows).best_estimate()
    is_dense = rows.effective_size >= _DENSE * whole.fitted.size
    if not is_dense and _bias_matters(whole, *_NEGLIGIBLE):
        return f"The table is too sparse to count: {_density(whole)}.", False
    return f"No column needs bins, and the table is dense enough to count: {_density(whole)}.", True


def _with_enough_units(rows: Rows) -> Rows:
    if rows.unit is not None and (units := int(rows.unit.max()) + 1) < _FEWEST_UNITS:
        raise InputError(
            f"The unit column has only {units} distinct values, and an interval needs at least "
            f"{_FEWEST_UNITS}. It should name the person whom a row is about; or leave `unit` out."
        )
    return rows


def fit_estimator(name: str, rows: Rows, seed: int) -> Estimator:
    """The estimator of this name, fitted to `rows`."""
    if name == "counts":
        return Counts(rows)
    from fairbound.estimators.crossfit import fit_crossfit

    return fit_crossfit(rows, seed=seed)


def _bias_matters(whole: Estimate, share: float, bits: float) -> bool:
    rows = whole.rows
    terms = pointwise_information(whole.fitted, whole.cell, rows.group, rows.label)
    found = (terms * rows.weight).sum(axis=1) / rows.weight.sum()
    bias = counting_bias(whole.fitted, rows.effective_size)
    return bool(((bias > share * found) & (bias > bits)).any())


def _density(whole: Estimate) -> str:
    size, cells = whole.rows.effective_size, len(whole.fitted)
    return f"{size:,.0f} independent rows fall into {cells:,} combinations of values"


def _sparseness_warnings(whole: Estimate) -> list[str]:
    if not _bias_matters(whole, *_TOLERABLE):
        return []
    return [
        f"The table is sparse: {_density(whole)}. Counting overstates impacts and accuracy "
        "here, most of all for columns with many levels. The `crossfit` estimator scores held-out "
        "rows instead."
    ]
