import pytest

import fairbound as fb
from fairbound.report.html import page
from fairbound.report.summary import summarize
from tests.loans import ROLES, audited, loans


def test_a_takeover_is_shown_however_late_its_scenario_comes():
    table = loans().assign(copy=lambda frame: frame["district"])
    result = fb.whatif(table, **ROLES, drop=[*["channel"] * 40, "district"])
    assert result.scenarios[-1].takeover[0]["column"] == "copy"
    assert "Columns that take over" in result.to_html()


@pytest.mark.parametrize(("leading", "said"), [(2, True), (3, False)])
def test_the_page_says_when_some_pairs_were_not_tried(leading, said):
    document = audited().to_dict()
    assert len(document["leading"]) == 3
    document["leading"] = document["leading"][:leading]
    assert (f"hold one of the {leading} columns" in page(summarize(document))) == said
