"""The real pipeline, run on the sample."""

import csv
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from linktrail.api.table import read
from linktrail.atomic import make_folder
from linktrail.demo import sample, web
from linktrail.model import Summary, Watcher
from linktrail.system import System

RULES = [Path(__file__).with_name("rules.toml")]


def run_demo(folder: str, tell: Callable[[Summary], None], watcher: Watcher) -> None:
    make_folder(Path(folder), "-o")
    rows, pages = sample.make_sample()
    with tempfile.TemporaryDirectory(prefix="linktrail-demo-") as scratch, web.serving(pages) as proxy:
        with (posts := Path(scratch, "made-up posts about a flood")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([sample.COLUMNS, *rows])
        links = (
            read(posts)
            .extract()
            .resolve(
                rules=RULES,
                no_cache=True,
                proxy=proxy,
                allow_network=[web.LOOPBACK],
                rate=20,
                recover=True,
                wayback=sample.ARCHIVE,
                system=System(lookup=web.lookup),
                progress=watcher,
            )
        )
    tell(links.summary)
    for by, heading in (("url", "URLs"), ("domain", "sites"), ("video", "videos")):
        print(f"\nTop {heading}", flush=True)
        links.top(by, top=5, rules=RULES).write(format="table")
    print(flush=True)
    tell(replace(links.report(folder, rules=RULES).summary, earlier=[]))
