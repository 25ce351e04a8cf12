"""Remake the README's picture of the Adult report: `python -m benchmarks.picture`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fairbound as fb
from fairbound.datasets import ADULT_PATH

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
# The opening of the report, beside two of its chart sections.
_SIDE_BY_SIDE = """
article.fairbound { max-width: none; padding: 36px 44px; column-count: 2; column-gap: 64px; }
nav, aside, section[id]:not(#section-3, #section-4), #section-4 figure + figure,
#section-3 figure:nth-child(n + 3), section[id] > p { display: none !important; }
#section-3 { break-before: column; }
#section-3 h2 { margin-top: 0; }
#section-4 h2 { margin-top: 24px; }
"""


@contextmanager
def chromium() -> Iterator[Any]:
    """The Chromium on PATH, headless, with its own network traffic turned off."""
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise FileNotFoundError("Chromium is not on PATH.")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=_OFFLINE)


def main() -> None:
    html = fb.audit(ADULT_PATH, label="income", sensitive="sex").to_html()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1640, "height": 600})
        page.set_content(html)
        page.add_style_tag(content=_SIDE_BY_SIDE)
        page.screenshot(path=PICTURE, full_page=True)
    print(f"Wrote {PICTURE}")


if __name__ == "__main__":
    main()
