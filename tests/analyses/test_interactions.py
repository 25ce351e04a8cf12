from math import comb

import numpy as np
import pandas as pd
import pytest

import fairbound as fb
from tests.analyses import oracle
from tests.analyses.oracle import EXACT, ROLES, random_tally


def test_the_index_matches_its_definition():
    frame, names = random_tally(1, features=4, sparse=0.2), ["x0", "x1", "x2", "x3"]
    found = fb.interactions(frame, **EXACT).interactions
    for measure, target, given in (("dp", "a", []), ("eo", "a", ["y"]), ("accuracy", "y", ["a"])):
        worth = {
            frozenset(own): oracle.information(frame, [target], own, given)
            for own in oracle.subsets(names)
        }
        assert len(found[measure]) == 6
        for entry in found[measure]:
            first, second = entry["pair"]
            expected = sum(
                (worth[own | {first, second}] - worth[own | {first}] - worth[own | {second}] + bits)
                / (3 * comb(2, len(own)))
                for own, bits in worth.items()
                if not own & {first, second}
            )
            assert entry["value"] == pytest.approx(expected, abs=1e-9)


def test_a_parity_pair_leads_and_a_copy_is_redundant_in_a_wide_table():
    rng = np.random.default_rng(0)
    a, y, coin = rng.integers(0, 2, (3, 3000))
    frame = pd.DataFrame({f"x{i}": rng.normal(size=3000) + 0.4 * y for i in range(16)})
    frame = frame.assign(a=a, y=y, coin=coin, parity=coin ^ a ^ (rng.random(3000) < 0.15))
    frame["proxy"] = frame["copy"] = rng.normal(size=3000) + a
    result = fb.interactions(frame, **ROLES)
    first, *_, last = result.interactions["dp"]
    assert len(result.leading) == 8
    assert (set(first["pair"]), first["kind"]) == ({"coin", "parity"}, "synergy")
    assert (set(last["pair"]), last["kind"]) == ({"proxy", "copy"}, "redundancy")


def test_one_column_has_no_pairs():
    assert fb.interactions(random_tally(0, features=1), **EXACT).to_frame().empty


@pytest.mark.slow
def test_the_known_parity_pair_comes_first(shared):
    path = shared / "known_truth/categorical.csv.gz"
    result = fb.interactions(path, label="label", sensitive="group")
    assert result.interactions["dp"][0]["pair"] == ["x4", "x5"]
