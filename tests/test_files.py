import os

import pytest

from fairbound import InputError
from fairbound.files import write_atomically


def test_replaces_a_file_and_keeps_it_private(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    path.chmod(0o600)
    write_atomically(path, "né")
    assert path.read_bytes() == "né".encode()
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def interrupt(_descriptor):
        raise KeyboardInterrupt

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, "new")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_safe_under_another_name(tmp_path, link):
    table, alias = tmp_path / "loans.csv", tmp_path / "alias.csv"
    table.write_text("rows")
    getattr(alias, link)(table)
    with pytest.raises(InputError, match="it is an input"):
        write_atomically(alias, "result", inputs=[table])
    assert table.read_text() == "rows"


def test_a_path_that_cannot_be_a_file_is_explained(tmp_path):
    with pytest.raises(InputError, match="folder does not exist"):
        write_atomically(tmp_path / "absent" / "a.html", "")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_atomically(tmp_path, "")
