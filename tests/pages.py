"""Opens a report in Chromium, and holds it to what every report promises."""

import io
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from pypdf import PdfReader

PHONE = {"width": 360, "height": 740}
HOSTILE = ("</script><b>x", "=1+1", "a|b\nc", "\x1b[31mred", "[link](x) *y* `z` \"q'&amp;")
# The tables and charts that a phone cannot show whole, in the parts above a report's evidence.
_CUT_OFF = """[...document.querySelectorAll("#part-1, #part-2, #part-3")]
    .flatMap(part => [...part.querySelectorAll(".table, .plot")])
    .filter(each => each.scrollWidth > each.clientWidth + 1 && !each.closest("details"))
    .map(each => each.ariaLabel)"""


@contextmanager
def opened(browser, path, **options):
    """The page of a file. On leaving: no console error, and no request but for the file itself."""
    context = browser.new_context(offline=True, **options)
    page = context.new_page()
    problems = []
    page.on("console", lambda line: line.type in ("error", "warning") and problems.append(line.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    own = (path.as_uri(), "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
    try:
        page.goto(path.as_uri())
        yield page
        assert problems == []
    finally:
        context.close()


def check_page(browser, path):
    """Under 3 MB, quiet, offline, accessible in both themes, and no wider than a phone. Returns its text."""
    assert path.stat().st_size < 3_000_000
    with opened(browser, path, viewport=PHONE) as page:
        page.evaluate("document.getElementById('unfold')?.click()")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.evaluate(_CUT_OFF) == []
        assert page.locator("b").count() == 0, "a name became markup"
        # Only the colours differ between the themes.
        for theme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
            page.emulate_media(color_scheme=theme)
            found = Axe().run(page, options={"resultTypes": ["violations"], **options}).response["violations"]
            serious = [item for item in found if item["impact"] in ("serious", "critical")]
            assert [(theme, item["id"], item["nodes"][0]["html"]) for item in serious] == []
        return page.inner_text("body")


def printed(browser, path):
    """The text of each page, on A4 and on Letter."""
    with opened(browser, path) as page:
        files = [PdfReader(io.BytesIO(page.pdf(format=paper))) for paper in ("A4", "Letter")]
    return [[" ".join(each.extract_text().split()) for each in file.pages] for file in files]
