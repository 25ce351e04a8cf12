import numpy as np
import pandas as pd
import polars as pl

import fairbound as fb


def test_a_sampled_table_is_cross_fitted_and_agrees_with_the_whole():
    rng = np.random.default_rng(3)
    group, skill = rng.integers(0, 2, 20_000), rng.normal(size=20_000).round(1)
    proxy = (rng.normal(size=20_000) + group).round(2)
    label = skill + rng.normal(size=20_000) > 0
    frame = pd.DataFrame({"proxy": proxy, "skill": skill, "group": group, "label": label})
    roles = {"label": "label", "sensitive": "group"}
    sampled = fb.audit(pl.from_pandas(frame).lazy(), **roles).to_dict()
    whole = fb.attribute(frame, measures="dp", **roles).impacts["dp"]["proxy"]["value"]
    assert sampled["estimator"] == "crossfit"
    assert sampled["rows"]["sampled"] < 8000
    assert (
        sampled["impacts"]["dp"]["proxy"]["low"] < whole < sampled["impacts"]["dp"]["proxy"]["high"]
    )
