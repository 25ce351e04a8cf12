import json

import numpy as np
import pytest

from fairbound.data import Options
from fairbound.errors import InputError


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"estimator": "count"}, "Did you mean 'counts'"),
        ({"binning": "equal"}, "quantile"),
        ({"weight_kind": "freq"}, "frequency"),
        ({"bins": 1}, "`bins`"),
        ({"bins": 2.5}, "`bins`"),
        ({"seed": -1}, "`seed`"),
        ({"precision": 0}, "`precision`"),
        ({"precision": float("nan")}, "`precision`"),
        ({"features": []}, "`features` is empty"),
        ({"features": ["a", "a"]}, "'a' twice"),
        ({"sensitive": []}, "`sensitive` must name"),
        ({"label": ["a", "b"]}, "single value"),
        ({"cuts": [25]}, "mapping"),
        ({"cuts": {"age": [float("inf")]}}, "finite"),
        ({"recode": {"a": "b"}}, "mapping"),
        ({"delimiter": ";;"}, "one character"),
    ],
)
def test_a_bad_option_is_named(given, said):
    with pytest.raises(InputError, match=said):
        Options(**{"label": "y", "sensitive": "a", **given})


def test_options_become_plain_json_and_back():
    options = Options(3, "a", features="x", seed=np.int64(4), cuts={"a": np.array([1.5])})
    assert Options(**json.loads(json.dumps(options.to_dict()))) == options
    assert (options.label, options.features) == ("3", ("x",))
