"""What the workloads share. Each writes its input into the current folder, and gives a `Run` for each tool."""

import csv
import os
import random
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(tempfile.gettempdir()) / "closed-web-peers/bin"
LINKTRAIL = os.environ.get("LINKTRAIL", "linktrail")


@dataclass
class Run:
    command: str
    check: Callable[[], None] | None = None
    sample: float = 1.0


def zipf(rng: random.Random, size: int, count: int) -> list[int]:
    return rng.choices(range(size), [1 / (rank + 1) for rank in range(size)], k=count)


def save_links(links: list[str], sample: int) -> float:
    Path("links.txt").write_text("\n".join(dict.fromkeys(links)) + "\n")  # lychee gets no repeats, to be at its best
    Path("links.csv").write_text("\n".join(["url", *links]) + "\n")
    Path("sample.csv").write_text("\n".join(["url", *links[:sample]]) + "\n")
    return min(1, sample / len(links))


def column(name: str) -> list[str]:
    with Path("out.csv").open(newline="", encoding="utf-8-sig") as file:
        return [row[name] for row in csv.DictReader(file)]


def expect(name: str, wanted: list[str]) -> Callable[[], None]:
    def check() -> None:
        got = column(name)
        assert len(got) == len(wanted), f"{len(got)} rows, not {len(wanted)}"
        wrong = [(g, w) for g, w in zip(got, wanted, strict=True) if g != w]
        assert not wrong, f"{len(wrong)} wrong values of {name}, such as (got, wanted) {wrong[0]}"

    return check
