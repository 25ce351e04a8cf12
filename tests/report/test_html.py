import re
from html.parser import HTMLParser

from tests.loans import AWKWARD, audited, audited_awkwardly


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.open, self.text = set(), [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes
        self.open += [tag] if tag != "meta" else []

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data if "style" not in self.open else ""


def test_names_stay_text():
    page = Page(audited_awkwardly().to_html())
    assert not page.open
    assert not page.tags & {"script", "img", "b", "i"}
    for text in (AWKWARD["district"], AWKWARD["channel"], "<img src=x>", "applicant_" * 20):
        assert text in page.text
    assert r"[red]=1+1[/red] \x1b[2J\u202e{{7*7}}" in page.text
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", page.text)


def test_needs_nothing_from_elsewhere():
    html = audited().to_html()
    links = [value for key, value in Page(html).attributes if key in ("href", "src")]
    assert links
    assert all(link.startswith("#") and f'id="{link[1:]}"' in html for link in links)
    assert not re.search(r"url\(|@import|https?:", html)


def test_findings_have_intervals_and_pass_no_verdict():
    findings = audited().to_dict()["summary"]
    assert len(findings) == 5
    for finding in findings:
        assert re.search(r"\(\S+ to \S+\)", finding)
        assert not re.search(r"\b(un)?fair\b|complian|\bcause|because|biased", finding)


def test_the_page_the_notebook_and_the_terminal_say_what_the_json_says():
    def letters(text):
        return re.sub(r"[\s“”]", "", text)

    result = audited()
    for shown in (Page(result.to_html()).text, Page(result._repr_html_()).text, repr(result)):
        assert all(letters(finding) in letters(shown) for finding in result.to_dict()["summary"])


def test_the_notebook_view_styles_only_itself():
    view = audited()._repr_html_()
    rules = re.findall(r"^\s*([^@\n{}]+)\{", re.search("<style>(.*)</style>", view, re.S)[1], re.M)
    assert len(rules) > 20
    assert all(rule.startswith(".fairbound") for rule in rules)
    assert not Page(view).tags & {"html", "body"}
