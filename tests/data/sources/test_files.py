from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError

OPTIONS = Options("approved", "sex")


def write_workbook(frame, path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Loans", index=False, startrow=2, startcol=1)
        book.sheets["Loans"].write(0, 1, "Loans in 2021")


def write_labelled(frame, path):
    coded = frame.assign(sex=(frame["sex"] == "Male").astype(int))
    pyreadstat.write_sav(coded, path, variable_value_labels={"sex": {0: "Female", 1: "Male"}})


WRITERS = {
    "parquet": lambda f, path: f.set_axis(f.index[::-1].astype(str)).to_parquet(path),
    "feather": lambda f, path: f.set_axis([1, 2, 3] * 100).to_feather(path),
    "parquet.gzip": lambda f, path: f.to_parquet(path, compression="gzip"),
    **dict.fromkeys(("csv.bz2", "csv.xz", "zip"), lambda f, path: f.to_csv(path, index=False)),
    "csv.zst": lambda f, path: path.write_bytes(
        pa.compress(f.to_csv(index=False).encode(), "zstd")
    ),
    "XLSX": write_workbook,
    "jsonl.gz": lambda f, path: f.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda f, path: f.to_json(path, orient="records", date_format="iso"),
    "dta": pyreadstat.write_dta,
    "sav": write_labelled,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_reads_as_the_frame(loans, tmp_path, assert_same, ending):
    frame, path = loans.drop(columns="owner"), tmp_path / f"loans.{ending}"
    WRITERS[ending](frame, path.with_suffix(path.suffix.lower()))
    path.with_suffix(path.suffix.lower()).rename(path)
    assert_same(load(path, OPTIONS).rows(), load(frame, OPTIONS).rows())


@pytest.mark.parametrize("ending", [*WRITERS, "csv.gz", "xls", "ods", "por", "sas7bdat"])
def test_a_file_in_the_wrong_format_is_named(tmp_path, ending):
    (path := tmp_path / f"loans.{ending}").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=path.name):
        load(path, OPTIONS)


@pytest.mark.parametrize("ending", ["xls", "ods", "por"])
def test_older_formats_read_as_the_same_table_in_text(assert_same, ending):
    samples, options = Path(__file__).parent / "samples", Options("OK", "SEX")
    assert_same(*(load(samples / f"small.{e}", options).rows() for e in (ending, "csv")))


def test_an_archive_of_several_files_is_refused(tmp_path):
    with ZipFile(path := tmp_path / "both.zip", "w") as archive:
        for name in ("a.csv", "b.csv"):
            archive.writestr(name, "x,sex,approved\n1,F,0\n1,M,1\n")
    with pytest.raises(InputError, match=r"holds 'a.csv', 'b.csv'"):
        load(path, OPTIONS)


def test_several_files_are_one_table(loans, tmp_path, assert_same):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "c.parquet"]
    loans[:100].to_csv(paths[0], index=False)
    loans[100:200].iloc[:, ::-1].to_csv(paths[1], index=False, sep=";", decimal=",")
    loans[200:].to_parquet(paths[2])
    for data in (paths, tmp_path, str(tmp_path / "*")):
        dataset = load(data, OPTIONS)
        assert dataset.paths == tuple(paths)
        assert_same(dataset.rows(), load(loans, OPTIONS).rows())


def test_a_partitioned_folder_keeps_its_partition_column(loans, tmp_path, assert_same):
    loans.to_parquet(tmp_path, partition_cols=["sex"])
    assert_same(load(tmp_path, OPTIONS).rows(), load(loans, OPTIONS).rows())


def test_a_path_that_exists_is_no_glob(loans, tmp_path):
    loans[:50].to_csv(tmp_path / "d[1].csv", index=False)
    loans.to_csv(tmp_path / "d1.csv", index=False)
    assert load(tmp_path / "d[1].csv", OPTIONS).describe()["rows"]["read"] == 50


def test_wrong_paths_are_explained(loans, tmp_path):
    one, other = tmp_path / "loans.csv", tmp_path / "other.csv"
    loans.to_csv(one, index=False)
    loans.drop(columns="city").to_csv(other, index=False)
    for data, said in [
        (tmp_path / "loan.csv", "Did you mean .*loans.csv"),
        ([one, other], "only one of them has 'city'"),
        ([one, one], "twice"),
    ]:
        with pytest.raises(InputError, match=said):
            load(data, OPTIONS)


@pytest.mark.parametrize(
    ("name", "options", "rows", "groups", "features"),
    [
        ("adult/adult.data", Options(15, 10), 32_561, 2, 13),
        ("adult/adult.test", Options(15, 10), 16_281, 2, 13),
        ("compas/compas-scores-two-years.csv", Options("two_year_recid", "race"), 7214, 6, 44),
        ("census_income_kdd", Options(42, 13, weight=25), 299_285, 2, 39),
        ("acs/acs_income_2018.parquet", Options("PINCP", "RAC1P"), 665_800, 9, 9),
        ("acs/acs_public_coverage_2018.parquet", Options("PUBCOV", "RAC1P"), 455_316, 9, 17),
        ("german_credit/german.data", Options(21, 13, cuts={13: [25]}), 1000, 2, 19),
        ("hsls/hsls_math.csv.gz", Options("gradebin", "racebin"), 21_444, 2, 9),
    ],
)
def test_published_files_are_read_whole(shared, name, options, rows, groups, features):
    about = load(shared / "data" / name, options).describe()
    assert (about["rows"]["read"], about["rows"]["used"]) == (rows, rows)
    assert (about["rows"]["sampled"], about["unit"]) == (None, None)
    assert (len(about["groups"]), len(about["players"])) == (groups, features)
