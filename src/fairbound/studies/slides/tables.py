"""The FairFront authors' two tables, from the published data or from their own binned files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from fairbound import datasets
from fairbound.errors import InputError, listed
from fairbound.files import PathLike

_AGE_EDGES = np.arange(20, 71, 5)
_HOURS_EDGES = np.arange(10, 71, 5)
_ADULT = ("age_bin", "education", "hours_bin", "married", "husband", "wife", "sex", "income")
_COMPAS = ("age_bin", "charge", "sex", "priors", "stay_bin", "race", "is_recid")
_PROPUBLICA = (
    "age", "c_charge_degree", "sex", "priors_count", "c_jail_in", "c_jail_out", "race", "is_recid",
    "days_b_screening_arrest",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class SlideTable:
    """The last two columns of `frame` are the group and the label.

    `gapped` is the group that loses more values. `fill` has the bins of those columns' modes
    that binning would change. `forest` is the base model of the authors' code, which differs
    between the tables.
    """

    name: str
    frame: pd.DataFrame
    gapped: str
    fill: Mapping[str, int]
    forest: RandomForestClassifier


def adult_table(path: PathLike | None = None) -> SlideTable:
    """The White and Black rows of the bundled Adult, or the authors' file."""
    frame = _binned_adult() if path is None else _columns(_read(path), _ADULT, path)
    fill = {"age_bin": _bin(36, _AGE_EDGES), "hours_bin": _bin(40, _HOURS_EDGES)}
    forest = RandomForestClassifier(15, min_samples_leaf=3, criterion="log_loss", bootstrap=False)
    return SlideTable("Adult", frame, "Female", fill, forest)


def compas_table(path: PathLike) -> SlideTable:
    """From ProPublica's compas-scores-two-years.csv, or the authors' file."""
    frame = _read(path)
    if "stay_bin" not in frame:
        frame = _binned_compas(_columns(frame, _PROPUBLICA, path))
    fill = {"age_bin": _bin(24, _AGE_EDGES), "stay_bin": 0}
    forest = RandomForestClassifier(17)
    return SlideTable("COMPAS", _columns(frame, _COMPAS, path), "African-American", fill, forest)


def _binned_adult() -> pd.DataFrame:
    raw = datasets.adult().rename(columns=lambda name: name.replace("-", "_"))
    raw = raw[raw.race.isin(["White", "Black"])]
    values = (
        np.digitize(raw.age, _AGE_EDGES),
        raw.education_num,
        np.digitize(raw.hours_per_week, _HOURS_EDGES),
        1 * (raw.marital_status == "Married-civ-spouse"),
        1 * (raw.relationship == "Husband"),
        1 * (raw.relationship == "Wife"),
        raw.sex,
        raw.income,
    )
    return pd.DataFrame(dict(zip(_ADULT, values, strict=True)))


def _binned_compas(raw: pd.DataFrame) -> pd.DataFrame:
    screened = raw.days_b_screening_arrest.between(-30, 30)
    raw = raw[screened & raw.race.isin(["African-American", "Caucasian"])]
    days = (pd.to_datetime(raw.c_jail_out) - pd.to_datetime(raw.c_jail_in)).dt.days
    values = (
        np.digitize(raw.age, _AGE_EDGES),
        raw.c_charge_degree,
        raw.sex,
        raw.priors_count,
        np.where(days <= 0, 0, days // 30 + 1),
        raw.race,
        raw.is_recid,
    )
    return pd.DataFrame(dict(zip(_COMPAS, values, strict=True)))


def _bin(value: int, edges: np.ndarray) -> int:
    return int(np.digitize(value, edges))


def _read(path: PathLike) -> pd.DataFrame:
    try:
        return pd.read_csv(Path(path).expanduser())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {str(path)!r} as CSV: {error}") from error


def _columns(frame: pd.DataFrame, names: tuple[str, ...], path: PathLike) -> pd.DataFrame:
    if absent := [name for name in names if name not in frame]:
        raise InputError(f"{str(path)!r} is not the expected table: it lacks {listed(absent)}.")
    return frame[list(names)]
