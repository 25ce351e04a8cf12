"""Data that comes with the package."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

ADULT_PATH = Path(__file__).with_name("adult.csv.gz")


def adult() -> "pd.DataFrame":
    """The Adult census table: 48,842 people, with the label `income` (`<=50K` or `>50K`).

    Becker, B. and Kohavi, R. (1996), *Adult*, UCI Machine Learning Repository,
    doi:10.24432/C5XW20, under CC BY 4.0. The training rows come first, then the test rows. Unknown
    values are missing, and the test labels have lost their full stop. `fnlwgt` is the Census
    Bureau's sampling weight.

    >>> adult().shape
    (48842, 15)
    """
    import pandas as pd

    return pd.read_csv(ADULT_PATH)
