"""The real tables of the accuracy study, from a folder of the published files."""

from pathlib import Path

import pandas as pd

_ACS_AMOUNTS = {"AGEP", "WKHP", "PINCP", "SCHL"}


def _headless(paths, **options):
    parts = [pd.read_csv(path, header=None, **options) for path in paths]
    return pd.concat(parts, ignore_index=True).rename(columns=lambda place: f"column{place + 1}")


def _named(frame, label, group):
    return frame.rename(columns={label: "label", group: "group"})


def real_table(name: str, folder: Path) -> pd.DataFrame:
    """One of `NAMES`, with its label and sensitive column renamed `label` and `group`."""
    if name == "adult":
        import fairbound as fb

        return _named(fb.datasets.adult(), "income", "sex")
    if name == "compas":
        frame = pd.read_csv(folder / "compas/compas-scores-two-years.csv")
        return _named(frame, "two_year_recid", "race")
    if name == "german":
        frame = _headless([folder / "german_credit/german.data"], sep=" ")
        return _named(frame.assign(column13=frame.column13 <= 25), "column21", "column13")
    if name == "hsls":
        return _named(pd.read_csv(folder / "hsls/hsls_math.csv.gz"), "gradebin", "racebin")
    if name == "kdd":
        paths = sorted((folder / "census_income_kdd").glob("*.gz"))
        frame = _headless(paths, skipinitialspace=True, keep_default_na=False)
        return _named(frame.drop(columns="column25"), "column42", "column13")
    label = {"acs_income": "PINCP", "acs_public_coverage": "PUBCOV"}[name]
    return _named(pd.read_parquet(folder / f"acs/{name}_2018.parquet"), label, "RAC1P")


def coded_columns(name: str, frame: pd.DataFrame) -> list[str]:
    """The integer columns that the code book says are categories."""
    if name.startswith("acs"):
        return [column for column in frame if column not in _ACS_AMOUNTS]
    return ["column3", "column4"] if name == "kdd" else []


NAMES = ("adult", "compas", "german", "hsls", "acs_income", "acs_public_coverage", "kdd")
