import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fairbound.data import Options, load
from fairbound.errors import InputError

OPTIONS = Options("approved", "sex")
FORMS = {
    "nullable": lambda f: f.convert_dtypes(),
    "arrow types": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda f: f.astype(object),
    "categories": lambda f: f.astype({"sex": pd.CategoricalDtype(["X", "Male", "Female"])}),
    "odd index": lambda f: f.set_index(pd.Index(["same"] * len(f))),
    "group in the index": lambda f: f.set_index("sex", append=True),
    "sparse": lambda f: f.astype({"children": "Sparse[int]"}),
    "periods": lambda f: f.assign(opened=f["opened"].dt.to_period("D")),
    "polars": lambda f: pl.from_pandas(f).cast({"city": pl.Categorical, "children": pl.Int128}),
    "arrow": lambda f: pa.concat_tables([pa.table(f).slice(0, 7), pa.table(f).slice(7)]),
    "records": lambda f: f.to_records(index=False),
    "mapping": lambda f: f.to_dict("list"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_frame_reads_alike(loans, assert_same, form):
    assert_same(load(FORMS[form](loans), OPTIONS).rows(), load(loans, OPTIONS).rows())


def test_an_array_has_numbered_or_named_columns(loans, assert_same):
    named = load(loans.to_numpy(), Options("approved", "sex", names=list(loans)))
    assert_same(named.rows(), load(loans, OPTIONS).rows())
    assert list(load(np.eye(3), Options(2, 0)).rows().players) == ["1"]


def test_unusual_columns_get_a_sensible_type(loans):
    frame = loans[["sex", "approved"]].assign(
        band=pd.cut(loans["balance"], 3),
        code=loans["children"].astype("category"),
        mixed=[1, "two", None] * 100,
        lists=[[1]] * 300,
        nothing=None,
        half=np.float16(0.5),
    )
    columns = load(frame, OPTIONS).describe()["columns"]
    types = [column["type"] for column in columns.values()][2:]
    assert types == ["category"] * 3 + ["nested", "category", "number"]
    assert columns["lists"]["role"] == "left_out"


@pytest.mark.parametrize("data", [None, 3, np.zeros(4), pd.Series([1]), {"a": [1], "b": [1, 2]}])
def test_what_is_no_table_is_refused(data):
    with pytest.raises(InputError, match=r"data|array"):
        load(data, OPTIONS)


@pytest.mark.parametrize(
    ("cells", "groups"),
    [(["a\udc80", "b"], ("a\\udc80", "b")), ([b"F", "Mä".encode()], ("F", "Mä"))],
)
def test_bytes_and_broken_characters_become_text(cells, groups):
    frame = pd.DataFrame({"x": 1, "approved": [0, 1], "sex": pd.Series(cells, dtype=object)})
    assert load(frame, OPTIONS).rows().groups == groups
