#!/usr/bin/env python3
"""Time the report and the bookmarks in Chromium, on large, untidy collections. Needs the `check` requirements.

pages.py [FOLDER]    the pages are kept in FOLDER
"""

import csv
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import linktrail

TYPE = """word => { const box = document.querySelector("#urls input, #bookmarks input"), start = performance.now();
    box.value = word; box.dispatchEvent(new Event("input")); document.body.offsetHeight;
    return performance.now() - start }"""


def collection(path: Path, pages: int, shares: int) -> Path:
    rng = random.Random(7)
    words = ["".join(rng.choices("etaoinshrdlucmé", k=rng.randrange(2, 10))) for _ in range(20_000)]

    def prose(length: int) -> str:
        return " ".join(words[int(len(words) ** rng.random()) - 1] for _ in range(length))

    def page(n: int) -> tuple[str, str, str]:
        title, outcome = prose(9), rng.choices(["ok", "soft_404", "parked", "walled"], [16, 2, 1, 1])[0]
        url = f"https://www.{words[int(5000 ** rng.random())].replace('é', 'e')}.org/{n}/{title[:50].replace(' ', '-')}"
        return url, outcome, title.capitalize() * (outcome == "ok")

    made = list(map(page, range(pages)))
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["longurl", "outcome", "title", "user", "created_at", "text"])
        for n in range(shares):
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(rng.triangular(1.4e9, 1.7e9, 1.6e9) if n else 0))
            shared = made[n if n < pages else int(pages ** rng.random()) - 1]
            rows.writerow([*shared, f"{words[int(20_000 ** rng.random()) - 1]}_", when, prose(25)])
    return path


def main(folder: Path) -> None:
    linktrail.read(collection(folder / "shares.csv", 100_000, 300_000)).report(folder)
    linktrail.read(collection(folder / "likes.csv", 50_000, 55_000)).bookmarks(folder / "bookmarks.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in (folder / "index.html", folder / "bookmarks.html"):
            page, start = browser.new_page(), time.perf_counter()
            page.goto(path.resolve().as_uri())
            page.wait_for_selector("body[data-ready]")
            opening = time.perf_counter() - start
            slowest = max(page.evaluate(TYPE, "eat shor"[:length]) for length in range(1, 9))
            print(
                f"{path.name}: {path.stat().st_size / 1e6:.1f} MB, opens in {opening:.2f} s, a key in {slowest:.0f} ms"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
