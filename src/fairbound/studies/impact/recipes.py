"""The paper's seven real tables (section 17), made from the files that their owners publish."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fairbound.errors import InputError, listed, require_known

Files = Sequence[Path]


@dataclass(frozen=True)
class Recipe:
    """`read` gives the paper's features, `group`, `label` and perhaps a `unit`.

    It keeps every row of the files, and leaves `group` or `label` empty in those that are not
    part of the task. Each of the `layouts` is a set of name patterns that must all match.
    """

    title: str
    layouts: tuple[tuple[str, ...], ...]
    read: Callable[[Files], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Table:
    """A recipe's rows, and how many the files held before the task's filter."""

    data: pd.DataFrame
    rows_read: int


def _adult(files: Files) -> pd.DataFrame:
    names = {
        0: "age",
        4: "education-num",
        7: "relationship",
        9: "group",
        10: "capital-gain",
        11: "capital-loss",
        12: "hours-per-week",
        14: "label",
    }
    table = _census_text(files, names)
    return table.assign(label=table["label"].str.rstrip(".").map({"<=50K": 0, ">50K": 1}))


def _census_income(files: Files) -> pd.DataFrame:
    names = {
        4: "education",
        7: "marital status",
        10: "race",
        12: "group",
        16: "capital gains",
        17: "capital losses",
        30: "employees",
        41: "label",
    }
    table = _census_text(files, names)
    return table.assign(label=table["label"].map({"- 50000.": 0, "50000+.": 1}))


def _census_text(files: Files, names: dict[int, str]) -> pd.DataFrame:
    """The UCI layout: no header, a space after each comma, and `|` before a comment."""
    parts = (
        pd.read_csv(file, header=None, usecols=list(names), skipinitialspace=True, comment="|")
        for file in files
    )
    return pd.concat(parts, ignore_index=True).rename(columns=names)


def _compas(files: Files) -> pd.DataFrame:
    raw = pd.read_csv(files[0])
    stay = pd.to_datetime(raw["c_jail_out"]) - pd.to_datetime(raw["c_jail_in"])
    # ProPublica's filter: a screening far from the arrest may concern another offence.
    in_task = raw["days_b_screening_arrest"].between(-30, 30)
    in_task &= raw["race"].isin(["African-American", "Caucasian"])
    return raw[["age_cat", "c_charge_degree", "sex", "priors_count"]].assign(
        length_of_stay=stay.dt.days, group=raw["race"].where(in_task), label=raw["two_year_recid"]
    )


def _acs_income(files: Files) -> pd.DataFrame:
    raw = _acs(files, ["COW", "SEX", "WKHP", "SCHL", "AGEP", "RAC1P", "PINCP"])
    label = raw["PINCP"]
    # An extract of the task holds the label here, where the Census Bureau's files hold dollars.
    if not label.isin([0, 1]).all():
        in_task = (raw["AGEP"] > 16) & (raw["PINCP"] > 100) & (raw["WKHP"] > 0)
        label = (raw["PINCP"] > 50_000).astype(int).where(in_task)
    return _categories(raw[["COW", "SEX", "SCHL"]]).assign(
        WKHP=raw["WKHP"], group=raw["RAC1P"].map({1: "White", 2: "Black"}), label=label
    )


def _acs_employment(files: Files) -> pd.DataFrame:
    raw = _acs(files, ["RAC1P", "MAR", "AGEP", "MIG", "ESP", "DIS", "ESR"])
    return _categories(raw[["RAC1P", "MAR", "MIG", "ESP"]]).assign(
        AGEP=raw["AGEP"],
        group=raw["DIS"].map({1: "Disabled", 2: "Not disabled"}),
        label=(raw["ESR"] == 1).astype(int).where(raw["AGEP"].between(17, 89)),
    )


def _acs_public_coverage(files: Files) -> pd.DataFrame:
    raw = _acs(files, ["AGEP", "ESP", "SEX", "MIG", "FER", "RAC1P", "PINCP", "PUBCOV"])
    in_task = (raw["AGEP"] < 65) & (raw["PINCP"] <= 30_000)
    return _categories(raw[["ESP", "SEX", "MIG", "FER"]]).assign(
        AGEP=raw["AGEP"],
        group=(raw["RAC1P"] == 1).map({True: "White", False: "Not White"}),
        label=(raw["PUBCOV"] == 1).astype(int).where(in_task),
    )


def _acs(files: Files, columns: list[str]) -> pd.DataFrame:
    parts = (
        pd.read_parquet(file, columns=columns)
        if file.suffix == ".parquet"
        else pd.read_csv(file, usecols=columns)
        for file in files
    )
    return pd.concat(parts, ignore_index=True)


def _categories(codes: pd.DataFrame) -> pd.DataFrame:
    """Integer codes as text, so that they are not binned. A blank means "does not apply"."""
    categories = codes.fillna(0).astype(int).astype("category")
    return categories.apply(lambda column: column.cat.rename_categories("code {}".format))


def _heritage_health(files: Files) -> pd.DataFrame:
    claims, members = (pd.read_csv(file, dtype=str) for file in files)
    raw = claims.merge(members, on="MemberID", how="left", validate="many_to_one")
    age = _leading_number(raw["AgeAtFirstClaim"])
    return raw[["Sex", "Year", "PlaceSvc"]].assign(
        PayDelay=_leading_number(raw["PayDelay"]),
        DSFS=_leading_number(raw["DSFS"]),
        group=(age >= 70).map({True: "70 or over", False: "Under 70"}).where(age.notna()),
        label=(raw["CharlsonIndex"] == "0").astype(int).where(raw["CharlsonIndex"].notna()),
        unit=raw["MemberID"],
    )


def _leading_number(ranges: pd.Series) -> pd.Series:
    """The lower end of ranges such as "162+", "70-79" and "3- 4 months"."""
    return ranges.str.extract(r"^(\d+)", expand=False).astype(float)


def _acs_layouts(extract: str) -> tuple[tuple[str, ...], ...]:
    return (f"{extract}*.parquet",), (f"{extract}*.csv",), ("psam_p*.csv",)


RECIPES = {
    "acs_income": Recipe("ACS Income", _acs_layouts("acs_income"), _acs_income),
    "acs_employment": Recipe("ACS Employment", _acs_layouts("acs_employment"), _acs_employment),
    "acs_public_coverage": Recipe(
        "ACS Public Coverage", _acs_layouts("acs_public_coverage"), _acs_public_coverage
    ),
    "adult": Recipe("Adult", (("adult.data", "adult.test"),), _adult),
    "census_income": Recipe(
        "Census Income (KDD)",
        (
            ("census-income.data", "census-income.test"),
            ("census-income.data.gz", "census-income.test.gz"),
        ),
        _census_income,
    ),
    "compas": Recipe("COMPAS", (("compas-scores-two-years.csv",),), _compas),
    "heritage_health": Recipe(
        "Heritage Health", (("Claims.csv", "Members.csv"),), _heritage_health
    ),
}


def find_files(name: str, folder: str | Path) -> list[Path]:
    """The dataset's files in `folder` or below it, or none if no layout is complete."""
    require_known("dataset", name, RECIPES)
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder {str(folder)!r}.")
    for layout in RECIPES[name].layouts:
        matches = [sorted(Path(folder).rglob(pattern)) for pattern in layout]
        if all(matches):
            files = [file for match in matches for file in match]
            if len({file.name for file in files}) < len(files):
                raise InputError(
                    f"There are several copies of {RECIPES[name].title}: "
                    f"{listed([str(file) for file in files])}. Name a folder that holds one."
                )
            return files
    return []


def wanted_files(name: str) -> str:
    """The names that `find_files` looks for, in words."""
    return ", or ".join(" and ".join(layout) for layout in RECIPES[name].layouts)


def prepare(name: str, files: Files) -> Table:
    """Make one of the `RECIPES` from the files that `find_files` gave."""
    recipe = RECIPES[name]
    try:
        table = recipe.read(files)
    except (AttributeError, EOFError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(
            f"Cannot read {listed([str(file) for file in files])} as the published "
            f"{recipe.title} ({type(error).__name__}: {error})."
        ) from error
    in_task = table.dropna(subset=["group", "label"], ignore_index=True)
    return Table(in_task.astype({"label": int}), len(table))
