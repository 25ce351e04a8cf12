import os
import subprocess
import sys

import pytest

SCRIPT = """
import fairbound as fb
adult = fb.datasets.adult()[:9000]
result = fb.attribute(adult, label="income", sensitive="sex", exclude=["education"])
print(*result.to_frame()["value"])
"""


@pytest.mark.slow
def test_the_first_run_explains_itself_and_equals_later_ones(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", SCRIPT]
    first, second = (
        subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert "compiling" in first.stderr
    assert "compiling" not in second.stderr
    before, after = ([*map(float, run.stdout.split())] for run in (first, second))
    assert len(before) == 4 * 12
    assert after == pytest.approx(before, abs=1e-9)
