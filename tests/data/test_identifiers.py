import numpy as np
import pandas as pd
import pytest

from fairbound.data import Options, load

SIZE = 1000


def people():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": random.integers(18, 80, SIZE),
            "income": random.integers(0, 200_000, SIZE),
            "score": random.normal(size=SIZE),
            "job": random.choice(list("abcde"), SIZE),
            "a": random.integers(0, 2, SIZE),
            "y": random.integers(0, 2, SIZE),
        }
    )


def describe(frame, **options):
    return load(frame, Options("y", "a", **options)).describe()


random = np.random.default_rng(1)
IDENTIFIERS = {
    "text": [f"P{n}" for n in range(SIZE)],
    "padded": [f"{n * 37:07}" for n in range(SIZE)],
    "counter": random.permutation(SIZE) + 5000,
    "gappy": random.permutation(3 * SIZE)[:SIZE],
    "long": 10**18 + np.arange(SIZE),
    "customer_id": random.integers(0, 10**9, SIZE),
}
FEATURES = {
    "code": [f"z{n}" for n in random.integers(0, 300, SIZE)],
    "numeric code": random.integers(0, 300, SIZE),
    "narrow amount": random.integers(0, 2000, SIZE),
    "paid": random.integers(0, 10**6, SIZE),
    "day": pd.date_range("2020-01-01", periods=SIZE).astype(str),
    "constant": ["same"] * SIZE,
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_an_identifier_is_left_out_unless_asked_for(name):
    frame = people().assign(**{name: IDENTIFIERS[name]})
    about = describe(frame)
    assert about["columns"][name]["reason"].startswith("identifier")
    assert about["unit"] is None
    assert name in describe(frame, features=[name])["players"]
    assert name in describe(frame, binning="none")["players"]


@pytest.mark.parametrize("copies", [1, 3])
def test_codes_and_quantities_stay_features_and_equal_rows_make_no_unit(copies):
    frame = pd.concat([people().assign(**FEATURES)] * copies)
    about = describe(frame)
    assert list(about["players"]) == list(frame.columns.drop(["a", "y"]))
    assert about["unit"] is None


def test_free_text_is_left_out():
    notes = [f"the client called about letter {n % 200} again" for n in range(SIZE)]
    assert describe(people().assign(notes=notes))["columns"]["notes"]["reason"] == "free text"


@pytest.mark.parametrize("name", IDENTIFIERS)
@pytest.mark.parametrize("repeated", [5, 200, SIZE])
def test_an_identifier_that_repeats_is_the_unit(name, repeated):
    frame = people().assign(**{name: IDENTIFIERS[name]})
    dataset = load(pd.concat([frame, frame[:repeated], frame[:repeated]]), Options("y", "a"))
    assert dataset.describe()["unit"] == name
    assert name not in dataset.rows().players
    assert len(set(dataset.rows().unit)) == SIZE


@pytest.mark.parametrize("options", [{}, {"exclude": ["who"]}, {"features": ["score"]}])
def test_people_whose_rows_differ_are_found(options):
    visits = pd.concat([people().assign(who=IDENTIFIERS["text"])] * 4)
    visits = visits.assign(score=np.sin(np.arange(4 * SIZE)), y=np.arange(4 * SIZE) % 3 > 0)
    assert describe(visits, **options)["unit"] == "who"


def test_a_fully_segregated_code_is_a_feature():
    frame = people().assign(code=FEATURES["numeric code"])
    about = describe(frame.assign(a=frame["code"] % 2, code=FEATURES["code"]))
    assert about["unit"] is None
    about = describe(frame.assign(a=frame["code"] % 2))
    assert (about["unit"], about["columns"]["code"]["role"]) == (None, "feature")


def test_rows_with_no_unit_are_separate_people():
    frame = people().assign(home=[None] * 100 + [n // 3 for n in range(900)])
    assert len(set(load(frame, Options("y", "a", unit="home")).rows().unit)) == 400


def test_an_id_with_frequency_weights_is_the_unit_that_repeated_rows_give(assert_same):
    frame = people().assign(who=IDENTIFIERS["text"], w=np.arange(SIZE) % 3 + 1)
    weighted = load(frame, Options("y", "a", weight="w", weight_kind="frequency"))
    repeated = load(frame.loc[frame.index.repeat(frame["w"])].drop(columns="w"), Options("y", "a"))
    assert weighted.describe()["unit"] == "who"
    assert_same(weighted.rows(), repeated.rows())
    assert describe(frame, weight="w")["unit"] is None
    lines = frame.assign(who=np.arange(SIZE))
    assert describe(lines, weight="w", weight_kind="frequency")["unit"] is None


def test_a_long_number_with_a_letter_is_an_identifier_and_an_amount_is_not():
    random = np.random.default_rng(0)
    numbers = 10**7 + random.choice(10**7, 400, replace=False)
    frame = pd.DataFrame(
        {
            "reference": [f"{number}K" for number in numbers],
            "mass": [f"{number % 90_000}g" for number in numbers],
            "a": random.integers(2, size=400),
            "y": random.integers(2, size=400),
        }
    )
    assert list(load(frame, Options("y", "a")).plan.left_out) == ["reference"]
    assert load(pd.concat([frame, frame[:100]]), Options("y", "a")).plan.unit == "reference"
