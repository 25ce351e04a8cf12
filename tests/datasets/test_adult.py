import pytest

from fairbound import datasets
from fairbound.data import Options, load


def test_adult_has_its_published_figures():
    adult = datasets.adult()
    assert adult.shape == (48_842, 15)
    assert adult["income"].value_counts().to_dict() == {"<=50K": 37_155, ">50K": 11_687}
    assert (adult["sex"] == "Female").mean() == pytest.approx(0.332, abs=5e-4)
    gaps = adult.isna().sum()
    assert gaps[gaps > 0].to_dict() == {
        "workclass": 2799,
        "occupation": 2809,
        "native-country": 857,
    }


def test_the_bundled_table_is_the_published_files(shared):
    files = [shared / "data/adult/adult.data", shared / "data/adult/adult.test"]
    recode = {"income": {">50K.": ">50K", "<=50K.": "<=50K"}}
    adult = datasets.adult()
    raw = load(files, Options("income", "sex", names=list(adult), recode=recode))
    bundled = load(adult, Options("income", "sex"))
    for ours, theirs in zip(bundled.rows().columns, raw.rows().columns, strict=True):
        assert ours.levels == theirs.levels
        assert (ours.codes == theirs.codes).all()
