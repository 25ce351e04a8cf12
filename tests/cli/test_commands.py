import json
import shlex
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import fairbound as fb
from fairbound.cli import COMMANDS, main
from fairbound.data import Options
from tests.loans import FLAGS, ROLES, loans

TABLE = ["loans.csv", *FLAGS]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command beside loans.csv, and return its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    table = loans().assign(model=lambda rows: rows.income.map({"low": 0.1}).fillna(0.7))
    table.to_csv("loans.csv", index=False)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ("attribute --measures dp,eo --measures accuracy", {"measures": ["dp", "eo", "accuracy"]}),
        (
            "attribute --measures all --exclude model,channel",
            {"measures": "all", "exclude": ["model", "channel"]},
        ),
        (
            "frontier --alphas 0.05,0 --use-sensitive --limits demographic_parity=0.1",
            {"alphas": [0.05, 0], "use_sensitive": True, "limits": {"demographic_parity": 0.1}},
        ),
        (
            "whatif --drop district,income --drop channel",
            {"drop": [["district", "income"], ["channel"]]},
        ),
        (
            "search --gap dp_gap --keep income,channel",
            {"gap": "dp_gap", "keep": ["income", "channel"]},
        ),
        ("interactions", {}),
        (
            "compare --predictions model --threshold 0.3 --exempt income,channel",
            {"predictions": ["model"], "threshold": 0.3, "exempt": ["income", "channel"]},
        ),
        (
            "guideline --fairness demographic_parity --predictor any",
            {"fairness": "demographic_parity", "predictor": "any"},
        ),
        ("check --max-cost 0.5 --alpha 0", {"max_cost": 0.5, "alpha": 0}),
        ("audit --alphas 0,0.1", {"alphas": [0, 0.1]}),
    ],
)
def test_json_is_exactly_the_functions_result(run, typed, options):
    command, *flags = typed.split()
    code, output, _ = run(command, *TABLE, *flags, "--json")
    assert code == 0
    assert json.loads(output) == getattr(fb, command)("loans.csv", **ROLES, **options).to_dict()
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_a_name_may_hold_a_comma(run):
    loans().rename(columns={"channel": "district,income"}).to_csv("loans.csv", index=False)
    _, output, _ = run("attribute", *TABLE, "--features", "district,income", "--json")
    assert list(json.loads(output)["impacts"]["dp"]) == ["district,income"]
    _, output, _ = run("whatif", *TABLE, "--drop", "district,income", "--json")
    assert json.loads(output)["scenarios"][0]["drop"] == ["district,income"]


def test_the_recorded_command_repeats_the_audit(run):
    table = loans(groups=4).assign(
        age=lambda rows: rows.index % 50, kids=lambda rows: rows.index % 3
    )
    table["approved"] = table["approved"].map({0: "no", 1: "- it's yes"})
    table.to_csv("my loans.csv", index=False, header=False, sep=";")
    first = fb.audit(
        "my loans.csv",
        **ROLES,
        names=["race", "district", "pay, net", "channel", "approved", "age", "kids"],
        header=False,
        delimiter=";",
        favorable="- it's yes",
        cuts={"age": [10, 20.5], "kids": [0]},
        recode={"race": {"group 0": "a, b", "group 1": "-c", "*": "rest"}},
        groups=["a, b", "-c"],
        families={"home": ["district", "channel"]},
        missing=["-9", "n,a"],
        keep=["pay, net"],
        fairness=["demographic_parity", "equal_opportunity"],
        limits={"accuracy_equality": 0.2},
        alphas=[0, 0.05],
        seed=3,
    ).to_dict()
    code, output, _ = run(*shlex.split(first["provenance"]["command"])[1:], "--json")
    again = json.loads(output)
    assert (code, again.pop("provenance")["command"]) == (0, first.pop("provenance")["command"])
    assert again == first


def test_audit_writes_a_report_and_never_replaces_an_earlier_one(run):
    Path("loans-audit.html").write_text("signed off")
    code, output, errors = run("audit", *TABLE)
    assert code == 0
    assert "“district” carries" in output
    assert "wrote loans-audit-2.html" in errors
    assert Path("loans-audit-2.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")
    assert Path("loans-audit.html").read_text() == "signed off"


def test_render_needs_no_data(run):
    _, shown, _ = run("audit", *TABLE, "--out", "a.json", "--out", "a.HTML", "--out", "a.csv")
    Path("loans.csv").unlink()
    assert run("render", "a.json", "--out", "b.html")[:2] == (0, shown)
    assert Path("b.html").read_bytes() == Path("a.HTML").read_bytes()
    assert set(pd.read_csv("a.csv").column) == {"district", "income", "channel", "model"}


@pytest.mark.parametrize(("limit", "code"), [("0.9", 0), ("0.01", 1), ("0", 1), ("5", 2)])
def test_check_tells_an_exceeded_limit_from_a_mistake(run, limit, code):
    assert run("check", *TABLE, "--max-proxy", limit)[0] == code


def test_warnings_stay_off_standard_output(run):
    loans(40).to_csv("loans.csv", index=False)
    _, output, errors = run("attribute", *TABLE, "--json")
    assert json.loads(output)["warnings"][0] in errors


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["atribute"], '"attribute"'),
        (["audit", "loans.csv"], "--label and --sensitive"),
        (["audit", "absent.csv", *FLAGS], "absent.csv"),
        (["audit", "loans.csv", "--label", "aproved", "--sensitive", "race"], "'approved'?"),
        (["frontier", *TABLE, "--alphas", "5%"], "--alphas takes numbers"),
        (["frontier", *TABLE, "--cuts", "25"], "--cuts age=25,60"),
        (["frontier", *TABLE, "--bins", "1"], "bins"),
        (["frontier", *TABLE, "--out", "a.docx"], "'.html'"),
        (["frontier", *TABLE, "--out", "absent/a.html"], "folder does not exist"),
        (["frontier", *TABLE, "--out", "./loans.csv"], "it is an input"),
        (["frontier", "*.csv", *FLAGS, "--out", "loans.csv"], "it is an input"),
        (["guideline", *TABLE, "--out", "a.png"], "no chart"),
        (["render", "loans.csv"], "is not JSON"),
    ],
)
def test_a_mistake_exits_2_with_its_remedy(run, typed, message):
    before = Path("loans.csv").read_bytes()
    code, output, errors = run(*typed)
    assert (code, output) == (2, "")
    assert message in errors
    assert "Traceback" not in errors
    assert Path("loans.csv").read_bytes() == before


def test_ctrl_c_stops_cleanly_even_when_a_library_disguises_it(run, monkeypatch):
    def interrupted(*_data, **_options):
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise RuntimeError("Query interrupted") from None

    monkeypatch.setitem(vars(fb), "audit", interrupted)
    assert run("audit", *TABLE) == (130, "", "fairbound: interrupted.\n")
    assert [path.name for path in Path().iterdir()] == ["loans.csv"]


def test_a_fault_of_ours_is_not_read_as_an_exceeded_limit(run, monkeypatch):
    monkeypatch.setitem(vars(fb), "check", lambda *_data, **_options: 1 / 0)
    code, _, errors = run("check", *TABLE)
    assert code == 3
    assert "ZeroDivisionError" in errors


@pytest.mark.parametrize("command", [name for group in COMMANDS.values() for name in group])
def test_every_command_has_help(run, command):
    code, output, _ = run(command, "--help")
    assert code == 0
    assert f"fairbound {command}" in output


def test_every_common_option_is_offered(run):
    output = run("attribute", "--help")[1].replace("--family", "--families")
    assert all(f"--{option.name.replace('_', '-')}" in output for option in fields(Options))


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "fairbound", "audit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "cyclopts" in imports
    assert " numpy\n" not in imports
