#!/usr/bin/env python3
"""Time linktrail alone, on inputs that no peer takes. Run it with the Python that linktrail is installed in.

scale.py small                         --help, and one URL
scale.py warm [POSTS [LINKS]]          resolve, top and report from a warm cache; nothing is requested
scale.py shapes [TIMES]                extract on long posts and exports, and .xlsx out and in
scale.py library [TIMES]               the same jobs from Python, in one process
scale.py dump [LINES]                  cache import of a dump of short links
scale.py crawl [PAGES]                 a crawl of pages of 110 kB, and reading them back
closed_web.py --delay 0.5 -- scale.py cluster    archive on one Dask worker, then on two
"""

import json
import lzma
import os
import random
import string
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from file_workloads import clean, count, jsonl, searches, tweets

import linktrail
from linktrail.model import HopResult
from linktrail.resolving.database import CacheFile, Observation

BIN = Path(sys.executable).parent


def timed(arguments: str, repeats: int = 1) -> None:
    command, times = ["/usr/bin/time", "-f", "%M", "-o", "memory", BIN / "linktrail", *arguments.split()], []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        times.append(time.perf_counter() - start)
        assert done.returncode == 0 and "not_checked" not in done.stderr, done.stderr
    print(
        f"{sorted(times)[repeats // 2]:8.2f} s {int(Path('memory').read_text()) // 1024:5} MB  {arguments}", flush=True
    )


def small() -> None:
    timed("--help", 9)
    timed("clean https://example.org/?utm_source=x", 9)
    timed("resolve http://127.0.0.1:9/ --allow-network 127.0.0.1 --retries 0 --cache c.db", 9)


def warm(posts: int = 1_000_000, links: int = 200_000) -> None:
    rng, now = random.Random(7), time.time()

    def observations():
        for n in range(links):
            page = f"https://www.site{int(n**0.6) % 5000}.example/2024/a-story-{n // 2}"
            yield Observation(
                f"https://t.co/{n:010}",
                "",
                HopResult(now, status=301, redirect_target=page, via="location", confirmed=True),
            )
            yield Observation(
                page, "", HopResult(now, status=404 if n % 23 == 5 else 200, title=f"Story {n // 2}, told")
            )

    with closing(CacheFile(Path("c.db"))) as store:
        store.add(observations())
    with Path("posts.csv").open("w") as file:
        file.write("id,user,created_at,text\n")
        for n in range(posts):
            link = n if n < links else int(links ** rng.random()) - 1
            day = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(rng.triangular(1.4e9, 1.75e9, 1.6e9)))
            file.write(f"{n},user{rng.randrange(posts // 20)},{day},Read this today https://t.co/{link:010} #news\n")
    if posts <= 2_000_000:
        timed("extract posts.csv -o links.csv")
        timed("resolve links.csv --cache c.db --offline -o resolved.csv")
        timed("top resolved.csv")
    timed(f"report posts.csv --cache c.db --offline -o {os.environ.get('REPORT', 'report')}")


def shapes(times: int = 1) -> None:
    words = ["día", "news", "watch", "today,", "read", "this", "story.", "東京"]
    rng = random.Random(7)

    def post(length: int, n: int) -> str:
        return f"{' '.join(rng.choices(words, k=length))} https://site{n % 999}.example/{n}?a=1 {' '.join(words)}"

    Path("long.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{post(400, n)}\n" for n in range(50_000 * times)))
    with Path("tweets.jsonl").open("w") as file:
        for n in range(200_000 * times):
            urls = [{"url": f"https://t.co/{n:010}", "expanded_url": f"https://site.example/{n}"}]
            tweet = {"id_str": str(n), "text": f"see https://t.co/{n:010}", "user": {"screen_name": f"u{n % 99}"}}
            file.write(json.dumps({**tweet, "entities": {"urls": urls}}) + "\n")
    timed("extract long.tsv -o out.csv")
    timed("extract tweets.jsonl -o links.csv")
    if times <= 5:  # a sheet holds no more
        timed("extract tweets.jsonl -o links.xlsx")
        timed("top links.xlsx")


def library(times: int = 1) -> None:
    def timed_call(name: str, call: Callable[[], object]) -> None:
        start = time.perf_counter()
        call()
        print(f"{time.perf_counter() - start:8.2f} s  {name}", flush=True)

    for workload, call in {
        tweets: lambda: linktrail.read("posts").extract().write("out.csv"),
        jsonl: lambda: linktrail.read("posts.jsonl").extract().write("out.csv"),
        count: lambda: linktrail.read("links.csv").top("domain").write("out.csv"),
        clean: lambda: linktrail.read("links.csv").clean().write("out.csv"),
        searches: lambda: linktrail.count_searches("access.log"),
    }.items():
        workload(random.Random(7), times)
        timed_call(workload.__name__, call)


def dump(lines: int = 5_000_000) -> None:
    rng = random.Random(7)
    with lzma.open("dump.txt.xz", "wt", preset=0) as file:
        file.write("#FORMAT: BEACON\n#PREFIX: https://goo.gl/\n\n")
        for n in range(lines):
            code = "".join(rng.choices(string.ascii_letters + string.digits, k=6))
            file.write(f"{code}|https://www.site{rng.randrange(50_000)}.example/2012/a-story-{n}\n")
    timed("cache import dump.txt.xz --cache c.db")


def crawl(pages: int = 40_000) -> None:
    filler = " ".join(f"<p>{random.Random(n).randbytes(50).hex()}</p>" for n in range(1000))

    class Site(BaseHTTPRequestHandler):
        protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

        def do_GET(self) -> None:
            number = int(self.path[1:]) if self.path[1:].isdigit() else 0
            own = (f"/{n}" for n in range(number * 30 + 1, min(number * 30 + 31, pages)))
            others = (f"https://site{n}.example/{number}" for n in range(50))
            body = (
                f"<title>{number}</title>{''.join(f'<a href={url}>on</a>' for url in (*own, *others))}{filler}"
            ).encode()
            self.wfile.write(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(body) + body
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = "--depth 9 --allow-network 127.0.0.1 --rate 0 --per-site 4"
        timed(f"archive http://127.0.0.1:{server.server_port}/ --warc-file web {options} -o rows.csv")
        assert len(Path("rows.csv").read_text().splitlines()) == pages + 1
        timed("captures web -o captures.csv")
        timed(f"captures web --print http://127.0.0.1:{server.server_port}/{pages - 1}")


def cluster() -> None:
    assert "LAB_LOG" in os.environ, "run this inside closed_web.py"
    Path("links.txt").write_text("".join(f"https://www.lab-site{n % 500}.com/story/{n}\n" for n in range(3000)))
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard"]
    processes = [subprocess.Popen([BIN / "dask", "scheduler", *local], **quiet)]
    try:
        for workers in (1, 2):
            processes.append(
                subprocess.Popen([BIN / "dask", "worker", "127.0.0.1:8786", *local, "--no-nanny"], **quiet)
            )
            time.sleep(5)
            options = "--allow-network 127.0.0.0/8 --rate 0 --concurrency 100 --cluster 127.0.0.1:8786"
            timed(f"archive links.txt --warc-file workers{workers}/web {options}")
    finally:
        for process in processes:
            process.kill()


if __name__ == "__main__":
    workloads = {each.__name__: each for each in (small, warm, shapes, library, dump, crawl, cluster)}
    if len(sys.argv) < 2 or sys.argv[1] not in workloads:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        workloads[sys.argv[1]](*map(int, sys.argv[2:]))
