"""The command in a folder that it cannot write to, and beside another run of itself."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fairbound as fb
from tests.loans import loans

pytestmark = pytest.mark.slow

# Root ignores file modes, unless it gives up that right.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
OPTIONS = {"label": "approved", "sensitive": "race", "measures": "dp", "estimator": "counts"}


@pytest.fixture
def home(tmp_path):
    """A fresh copy of the package, and a table."""
    fresh = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(fb.__file__).parent, tmp_path / "fairbound", ignore=fresh)
    loans().to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path


def start(home, *more, through=()):
    options = [f"--{name}={value}" for name, value in OPTIONS.items()]
    command = [sys.executable, "-m", "fairbound", "attribute", "loans.csv", "--json"]
    return subprocess.Popen(
        [*through, *command, *options, *more],
        cwd=home,
        env={"HOME": str(home), "PYTHONPATH": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(run, home):
    """Check that a run gave the usual impacts. Returns whether it compiled."""
    output, messages = run.communicate(timeout=600)
    assert run.returncode == 0, messages
    expected = fb.attribute(home / "loans.csv", **OPTIONS).impacts["dp"]
    found = json.loads(output)["impacts"]["dp"]
    assert found == {name: pytest.approx(impact, abs=1e-9) for name, impact in expected.items()}
    return "compiling" in messages


def test_a_read_only_installation_runs(home):
    before = {home, *home.rglob("*")}
    for path in before:
        path.chmod(0o555 if path.is_dir() else 0o444)
    assert finish(start(home, through=OBEYING_MODES), home)
    assert {home, *home.rglob("*")} == before


def test_two_first_runs_share_a_cache_and_an_output_file(home):
    runs = [start(home, "--out", "result.json") for _ in range(2)]
    compiled = [finish(run, home) for run in runs]
    assert any(compiled)
    assert fb.load(home / "result.json").to_dict()["label"] == "approved"
    assert not finish(start(home), home)
    assert {path.name for path in home.iterdir()} == {"fairbound", "loans.csv", "result.json"}
