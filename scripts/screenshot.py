"""Make docs/report.png from the demo. Needs Chromium on PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    subprocess.run([sys.executable, "-m", "linktrail", "demo", "-o", folder], check=True, capture_output=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1000, "height": 800})
    page.goto(Path(folder, "index.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    page.screenshot(path=Path(__file__).parent.parent / "docs/report.png")
