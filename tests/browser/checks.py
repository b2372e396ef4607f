import os
from pathlib import Path

AXE = Path(__file__).parent / "vendor/axe-core/axe.min.js"


def assert_accessible(page, name):
    """Also saves a screenshot, if SCREENSHOTS names a folder."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run().then((results) => results.violations)")
    serious = [(v["id"], v["nodes"][0]["html"][:200]) for v in violations if v["impact"] in ("serious", "critical")]
    assert not serious, serious


def heading(page):
    return page.locator("#content h2")
