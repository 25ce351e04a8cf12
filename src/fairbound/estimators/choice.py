"""Which estimator suits a table, and why."""

from fairbound.data import Dataset, Options, TooManyCountsError
from fairbound.data.rows import Rows
from fairbound.errors import listed
from fairbound.estimators.counts import Counts
from fairbound.estimators.estimate import Estimate, Estimator
from fairbound.table import counting_bias, pointwise_information

# Bias is negligible below this share of the information found, or below this many bits.
_NEGLIGIBLE = (0.03, 0.001)
# An explicit `counts` is warned about only where its bias could change a reading.
_TOLERABLE = (0.1, 0.003)


def choose_estimator(dataset: Dataset, options: Options) -> tuple[Estimator, str, list[str]]:
    """The fitted estimator, the reason for it, and any warnings."""
    if options.estimator == "counts":
        counts = Counts(dataset.counts())
        return counts, "It was asked for.", _sparseness_warnings(counts.best_estimate())
    if options.estimator == "crossfit":
        return _crossfit(dataset, options), "It was asked for.", []
    rows = dataset.rows()
    if binned := [column.name for column in rows.columns if column.binned]:
        reason = f"Counting would lose information by putting {listed(binned)} into bins."
        return _crossfit(dataset, options), reason, []
    whole = Counts(rows).best_estimate()
    size = rows.weight.sum() if is_tally(whole) else rows.effective_size
    if _bias_matters(whole, size, *_NEGLIGIBLE):
        reason = f"The table is too sparse to count: {_density(whole, size)}."
        return _crossfit(dataset, options), reason, []
    reason = (
        f"No column needs bins, and the table is dense enough to count: {_density(whole, size)}."
    )
    try:
        return Counts(dataset.counts()), reason, []
    except TooManyCountsError:
        return _crossfit(dataset, options), "The table has too many distinct rows to count.", []


def fit_estimator(name: str, rows: Rows, seed: int) -> Estimator:
    """The estimator of this name, fitted to `rows`."""
    if name == "counts":
        return Counts(rows)
    from fairbound.estimators.crossfit import fit_crossfit

    return fit_crossfit(rows, seed=seed)


def _crossfit(dataset: Dataset, options: Options) -> Estimator:
    return fit_estimator("crossfit", dataset.rows(), options.seed)


def _bias_matters(whole: Estimate, size: float, share: float, bits: float) -> bool:
    rows = whole.rows
    terms = pointwise_information(whole.fitted, whole.cell, rows.group, rows.label)
    found = (terms * rows.weight).sum(axis=1) / rows.weight.sum()
    bias = counting_bias(whole.fitted, size)
    return bool(((bias > share * found) & (bias > bits)).any())


def is_tally(whole: Estimate) -> bool:
    """Whether the table lists each combination once, beside its count.

    A survey that filled most of the combinations would repeat some. Holding out a line of a tally
    would hide a whole combination from the model, so a tally is judged by its counts.
    """
    rows = whole.rows
    is_whole = (rows.weight == rows.weight.round()).all()
    return bool(is_whole and (rows.people == 1).all() and len(rows) >= 0.6 * whole.fitted.size)


def _density(whole: Estimate, size: float) -> str:
    return f"{size:,.0f} independent rows fall into {len(whole.fitted):,} combinations of values"


def _sparseness_warnings(whole: Estimate) -> list[str]:
    size = whole.rows.effective_size
    if not _bias_matters(whole, size, *_TOLERABLE):
        return []
    return [
        f"The table is sparse: {_density(whole, size)}. Counting overstates impacts and accuracy "
        "here, most of all for columns with many levels. estimator='crossfit' scores held-out "
        "rows instead."
    ]
