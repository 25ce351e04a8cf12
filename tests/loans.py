"""A small made-up table with a known story, for the tests of what users see.

`district` is a strong proxy for `race`, `income` drives `approved`, and `channel` is noise.
"""

from functools import cache

import numpy as np
import pandas as pd

import fairbound as fb

ROLES = {"label": "approved", "sensitive": "race", "estimator": "counts"}
FLAGS = ["--label", "approved", "--sensitive", "race", "--estimator", "counts"]

# Text that is markup, a formula or a command somewhere.
AWKWARD = {
    "district": "<script>alert(1)</script> & $x^2$",
    "income": "[red]=1+1[/red] \x1b[2J\u202e{{7*7}}",
    "channel": '=HYPERLINK("x"), 渠道 قناة',
}


def loans(rows=4000, *, groups=2, labels=2, seed=0):
    rng = np.random.default_rng(seed)
    race = rng.integers(groups, size=rows)
    district = np.where(rng.random(rows) < 0.6, race % 4, rng.integers(4, size=rows))
    income = rng.integers(3, size=rows)
    score = income + 0.6 * (district == 0) + rng.normal(0, 0.7, rows)
    approved = np.searchsorted(np.quantile(score, np.arange(1, labels) / labels), score)
    channel = rng.choice(["web", "branch"], rows).astype(object)
    channel[rng.random(rows) < 0.1] = None
    return pd.DataFrame(
        {
            "race": [f"group {code}" for code in race],
            "district": np.array(["north", "south", "east", "west"])[district],
            "income": np.array(["low", "middle", "high"])[income],
            "channel": channel,
            "approved": approved,
        }
    )


@cache
def audited():
    return fb.audit(loans(), **ROLES)


@cache
def audited_awkwardly():
    """Awkward and long names everywhere, many groups and labels, and a model."""
    table = loans(9000, groups=9, labels=5).rename(columns=AWKWARD)
    table["race"] = table["race"].replace(
        {
            "group 0": "<img src=x>",
            "group 1": "美洲原住民或阿拉斯加原住民",
            "group 2": "مجموعة ثانية",
        }
    )
    proxy = AWKWARD["district"]
    table[proxy] = table[proxy].replace({"north": "</text></svg><b>", "south": "W" * 150})
    table["applicant_" * 20] = table[proxy].where(table.index % 2 == 0, "elsewhere")
    table["<i>model</i>"] = table["approved"].where(table.index % 3 == 0, 2)
    return fb.audit(table, **ROLES, predictions=["<i>model</i>"], alphas=[0, 0.1, 1])
