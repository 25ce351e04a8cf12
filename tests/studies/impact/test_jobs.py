import os

import pytest

from fairbound import InputError
from fairbound.studies.impact.jobs import run_jobs


@pytest.fixture
def squares(monkeypatch, tmp_path):
    """Runs jobs in this process, and notes which were computed."""
    monkeypatch.setenv("FAIRBOUND_THREADS", "1")

    def square(number):
        if number < 0:
            raise KeyboardInterrupt
        run.computed.append(number)
        return {"square": number**2}

    def run(numbers, folder=tmp_path):
        run.computed = []
        jobs = [{"number": number} for number in numbers]
        return [r["square"] for r in run_jobs(square, jobs, folder=folder, description="")]

    return run


def test_an_interrupted_run_resumes(squares):
    with pytest.raises(KeyboardInterrupt):
        squares([1, 2, -1, 3])
    assert squares([3, 2, 1]) == [9, 4, 1]
    assert squares.computed == [3]


def test_a_damaged_record_is_computed_again(squares, tmp_path):
    squares([5])
    next(tmp_path.iterdir()).write_text('{"squ')
    assert squares([5]) == [25]
    assert squares.computed == [5]


def test_a_file_cannot_be_the_folder(squares, tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(InputError, match="Cannot keep results"):
        squares([1], tmp_path / "taken")


def test_jobs_run_in_other_processes_on_one_thread_each(monkeypatch):
    monkeypatch.setenv("FAIRBOUND_THREADS", "2")

    def place(number):
        return {"number": number, "pid": os.getpid(), "threads": os.getenv("FAIRBOUND_THREADS")}

    records = run_jobs(place, [{"number": n} for n in range(4)], folder=None, description="")
    assert [record["number"] for record in records] == [0, 1, 2, 3]
    assert all(r["pid"] != os.getpid() and r["threads"] == "1" for r in records)
