import pytest

from benchmarks.picture import chromium
from tests.loans import audited, audited_awkwardly

pytestmark = pytest.mark.browser

# Whatever sticks out of the page, unless it is in a table that scrolls on a screen.
OVERFLOWING = """scrolls => [...document.querySelectorAll('.fairbound *')]
    .filter(e => !(scrolls && e.closest('.scroll')))
    .filter(e => { const box = e.getBoundingClientRect();
                   return box.width && (box.left < -1 || box.right > innerWidth + 1); })
    .map(e => e.outerHTML.slice(0, 80))"""
COLLIDING = """() => [...document.querySelectorAll('.plane')].flatMap(chart => {
    const texts = [...chart.querySelectorAll('text')].filter(t => t.getBBox().width);
    return texts.flatMap((a, i) => texts.slice(0, i).filter(b => {
        const p = a.getBoundingClientRect(), q = b.getBoundingClientRect();
        return p.left < q.right && q.left < p.right && p.top + 4 < q.bottom && q.top + 4 < p.bottom;
    }).map(b => [a.textContent, b.textContent]));
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("result", [audited, audited_awkwardly])
@pytest.mark.parametrize(("width", "media"), [(1280, "screen"), (360, "screen"), (680, "print")])
def test_the_page_fits_and_loads_nothing(browser, result, width, media, tmp_path):
    path, events = tmp_path / "report.html", []
    result().to_html(path)
    page = browser.new_page(viewport={"width": width, "height": 800})
    for event in ("request", "console", "dialog", "pageerror"):
        page.on(event, lambda happened: events.append(happened))
    page.emulate_media(media=media)
    page.goto(path.as_uri())
    assert [event.url for event in events] == [path.as_uri()]
    assert page.evaluate(OVERFLOWING, width < 600) == []
    assert page.evaluate(COLLIDING) == []
    assert page.locator(".plane").count() == 3
    assert min(bar.bounding_box()["width"] for bar in page.locator(".bars svg").all()) >= 40
    page.close()
