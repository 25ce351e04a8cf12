import json
import zipfile
from pathlib import Path

import pytest

import fairbound as fb
from tests.loans import ROLES, audited, loans

ANALYSES = {
    "attribute": {"measures": "all"},
    "frontier": {},
    "whatif": {},
    "search": {},
    "interactions": {},
    "guideline": {},
    "check": {"max_proxy": 0.1, "max_cost": 0.1},
    "compare": {"predictions": ["model"], "exempt": ["income"]},
    "measure": {"subset": ["district"]},
    "audit": {"predictions": ["model"]},
}
# Every kind of result, as each release saved it. Add an archive for a release; never edit one.
RELEASED = {
    f"{archive.stem}/{saved.stem}": saved.read_bytes()
    for archive in sorted((Path(__file__).parent / "saved").glob("*.zip"))
    for saved in zipfile.Path(archive).iterdir()
}


def load_released(name, folder):
    (folder / "result.json").write_bytes(RELEASED[name])
    return fb.load(folder / "result.json")


@pytest.mark.parametrize("kind", ANALYSES)
def test_every_result_shows_the_same_once_loaded(kind, tmp_path):
    table = loans().assign(model=lambda rows: (rows.income == "high").astype(int))
    result = getattr(fb, kind)(table, **ROLES, **ANALYSES[kind])
    result.to_json(tmp_path / "result.json")
    loaded = fb.load(tmp_path / "result.json")
    assert loaded.to_dict() == result.to_dict()
    assert (loaded.to_html(), repr(loaded)) == (result.to_html(), repr(result))
    assert "“approved” by “race”" in repr(loaded)
    assert len(loaded.to_frame()) > 0


@pytest.mark.parametrize("name", RELEASED)
def test_a_result_saved_by_a_release_opens_whole(name, tmp_path):
    loaded = load_released(name, tmp_path)
    assert loaded.to_dict() == json.loads(RELEASED[name])
    assert "<section" in loaded.to_html()
    assert repr(loaded)
    assert len(loaded.to_frame()) > 0


def test_released_slides_show_only_what_they_hold(tmp_path):
    page = load_released("0.1.0/slides", tmp_path).to_html()
    assert "82.8%, 84.6%" in page
    assert "Authors" not in page
    assert "its band" not in page


def test_loaded_impacts_have_the_same_frame(tmp_path):
    audited().to_json(tmp_path / "audit.json")
    assert fb.load(tmp_path / "audit.json").to_csv() == audited().to_csv()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "is not JSON"),
        ('{"schema_version": 1, "kind": "x", "value": NaN}', "is not JSON"),
        ("[1]", "not a fairbound result"),
        (json.dumps({"schema_version": 9, "kind": "audit"}), "schema version 9"),
        (json.dumps({"schema_version": 1, "kind": "audit"}), "damaged"),
    ],
)
def test_another_file_is_refused(text, message, tmp_path):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(fb.InputError, match=message):
        fb.load(tmp_path / "other.json")
