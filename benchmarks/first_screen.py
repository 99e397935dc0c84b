"""Makes the README's picture: the first screen of the demo's report.

evenface demo -o out && python benchmarks/first_screen.py out/report.html docs/images/report.png
"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

WIDTH = 1000


def main(report: str, picture: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(Path(report).absolute().as_uri())
        height = page.evaluate("document.getElementById('part-1').getBoundingClientRect().bottom") + 16
        page.screenshot(path=picture, full_page=True, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main(*sys.argv[1:])
