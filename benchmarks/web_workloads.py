"""The workloads that run in the closed web."""

import gzip
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from runs import LINKTRAIL, PEERS, Run, column, expect, save_links, zipf

OPEN = "--allow-network 127.0.0.0/8 --rate 0 --retries 0"
DELAYS = {"field": 0.05, "polite": 0.05, "engine": 0, "head": 0, "archive": 0.02, "write": 0}
SHORTENERS = {
    "t.co": 60,
    "bit.ly": 15,
    "ow.ly": 5,
    "buff.ly": 5,
    "dlvr.it": 5,
    "tinyurl.com": 4,
    "ift.tt": 3,
    "trib.al": 3,
}


def shortener(rng: random.Random) -> str:
    return rng.choices(list(SHORTENERS), list(SHORTENERS.values()))[0]


def target(link: str) -> str:
    kind, site, story = re.search(r"/(\w)(\d+)x(\d+)$", link).groups()
    name = {"g": "gone", "h": "hang"}.get(kind, "site")
    return f"https://www.lab-{name}{site}.com/story/{story}" + ("?utm_source=twitter" if kind in "ab" else "")


def resolvers(links: list[str], per_host: int, total: int, timeout: int, method: str, pin: str) -> dict[str, Run]:
    sample = save_links(links, 400)
    head = "--head" if method == "HEAD" else ""
    return {
        "linktrail": Run(
            f"{pin} {LINKTRAIL} resolve links.csv -o out.csv --cache cache.db {OPEN} {head}"
            f" --per-site {per_host} --concurrency {total} --timeout {timeout}",
            expect("longurl", [target(link) for link in links]),
        ),
        "lychee": Run(
            f"{pin} {PEERS}/lychee -n -X {method.lower()} --max-retries 0 -t {timeout} --max-concurrency {total}"
            f" --host-concurrency {per_host} --host-request-interval 1ns links.txt || [ $? = 2 ]"
        ),
        "minet": Run(
            f"{pin} {PEERS}/minet resolve url -i sample.csv -X {method} --silent --throttle 0 --timeout {timeout}"
            f" --domain-parallelism {min(per_host, 32)} -t 32",
            sample=sample,
        ),
    }


def field(rng: random.Random, scale: float) -> dict[str, Run]:
    sites = zipf(rng, 1000, int(8000 * scale))
    different = set()
    while len(different) < 8000 * scale:
        for story in zipf(rng, len(sites), 200):
            kind = rng.choices("abcgh", [58, 25, 14.5, 2, 0.5])[0]
            different.add(f"https://{shortener(rng)}/{kind}{sites[story] % (10 if kind == 'h' else 1000)}x{story}")
    links = sorted(different)
    rng.shuffle(links)
    links += [links[i] for i in zipf(rng, len(links), int(20_000 * scale) - len(links))]
    rng.shuffle(links)
    busiest = Counter(link.split("/")[2] for link in different).most_common(1)[0][1]
    print(f"floor: the busiest shortener alone takes {busiest * DELAYS['field'] / 16:.1f} s")
    return resolvers(links, 16, 512, 3, "GET", "")


def polite(rng: random.Random, scale: float) -> dict[str, Run]:
    sites = enumerate(zipf(rng, 1000, int(4000 * scale)))
    different = [f"https://t.co/{rng.choices('abct', [40, 15, 10, 35])[0]}{site}x{n}" for n, site in sites]
    links = different + [different[i] for i in zipf(rng, len(different), len(different) // 2)]
    rng.shuffle(links)
    save_links(links, 0)
    print(f"floor: t.co alone takes {len(different) / 100:.1f} s")

    def check() -> None:
        Path("report/links.csv").rename("out.csv")
        for link, got in zip(links, column("longurl"), strict=True):
            assert got.endswith(f"/status/{link.rpartition('x')[2]}" if "co/t" in link else target(link)), (link, got)

    command = f"{LINKTRAIL} report links.csv -o report --cache cache.db --allow-network 127.0.0.0/8"
    return {"linktrail": Run(command, check)}


def engine(rng: random.Random, scale: float, method: str = "GET") -> dict[str, Run]:
    sites = enumerate(zipf(rng, 2000, int(20_000 * scale)))
    links = [f"https://{shortener(rng)}/{rng.choices('abc', [60, 25, 15])[0]}{site}x{n}" for n, site in sites]
    return resolvers(links, 100, 100, 30, method, "taskset -c 0")


def head(rng: random.Random, scale: float) -> dict[str, Run]:
    return engine(rng, scale, "HEAD")


def archivers(sites: list[int], per_site: int, pin: str) -> dict[str, Run]:
    links = [f"https://www.lab-site{site}.com/story/{n}" for n, site in enumerate(sites)]
    save_links(links, 0)

    def check() -> None:
        files = [str(file) for file in Path("ours").glob("*.warc.gz")]
        stored = b"".join(gzip.GzipFile(file).read() for file in files)
        pages = len(set(re.findall(rb"<title>Story \d+ of", stored)))
        assert pages == len(links), f"{pages} pages stored, not {len(links)}"
        assert subprocess.run([PEERS / "warcio", "check", *files]).returncode == 0, "warcio check fails"

    by_site = sorted(links)  # wget keeps a connection only while the host stays the same
    share = -(-len(links) // 16)
    for part in range(16):
        Path(f"part{part}").write_text("\n".join(by_site[part * share : (part + 1) * share]) + "\n")
    wget = "wget -q -O /dev/null --warc-cdx"
    return {
        "linktrail": Run(
            f"mkdir ours && {pin} {LINKTRAIL} archive links.txt --warc-file ours/web -o out.csv"
            f" {OPEN} --per-site {per_site}",
            check,
        ),
        "wget": Run(f"{pin} {wget} --warc-file=wget -i part0", sample=share / len(links)),
        "wget x16": Run(f"ls part* | {pin} xargs -P16 -I@ {wget} --warc-file=wget-@ -i @"),
    }


def archive(rng: random.Random, scale: float) -> dict[str, Run]:
    return archivers([rng.randrange(300) for _ in range(int(1500 * scale))], 1, "")


def write(rng: random.Random, scale: float) -> dict[str, Run]:
    return archivers([rng.randrange(50) for _ in range(int(3000 * scale))], 8, "taskset -c 0")
