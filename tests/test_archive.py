import gzip
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path

import closed_network
import pytest
import surt
from conftest import FAST, OPEN, PAGE, lacking, wait_until
from hypothesis import given
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from linktrail.warc.index import sort_key

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"
ZIPPED = gzip.compress(b"<title>Zipped</title>")
ANSWERS = {
    "plain": PAGE,
    "chunked": lambda _: [OK + b"Transfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n2\r\nde\r\n0\r\nX-Trailer: 1\r\n\r\n"],
    "gzipped": lambda _: [OK + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n" % len(ZIPPED) + ZIPPED],
    "empty": "200 ",
    "204": "raw:HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n",
    "103": lambda _: [b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\nafter hints"],
    "cut": lambda _: [OK + b"Content-Length: 500\r\n\r\nthe start"],
    "oversized": "200 " + "x" * 5000,
    "odd": 'raw:HTTP/1.0 200\nContent-Type: a"b\\c\xe9 d\nX: WARC/1.1\n folded\nX-\xff: \x85\x0c\n\nWARC/1.1\r\n\r\n',
    "moved": "301 /plain#a b",
}


def archive(run, links, *options, **more):
    return run("archive", run.write("links.txt", list(links)), "--warc-file", "out/web", *(options or FAST), **more)


def warcs(run):
    return sorted((run.folder / "out").glob("web-*.warc.gz"))


def records(run, kind="response"):
    found = []
    for path in warcs(run):
        with path.open("rb") as file:
            found += [(each, each.raw_stream.read()) for each in ArchiveIterator(file) if each.rec_type == kind]
    return found


def stored(run):
    return [record.rec_headers["WARC-Target-URI"] for record, _ in records(run)]


def pages_asked(web):
    asked = [url for url in web.urls() if not url.endswith("/robots.txt")]
    web.requests.clear()
    return asked


def tool(name, *arguments):
    done = subprocess.run([Path(sys.executable).with_name(name), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def index_lines(text):
    lines = [line.split(" ", 2) for line in text.splitlines()]
    ours = {"onward", "cookie_hosts", "truncated", "size"}
    return [(key, at, {k: v for k, v in json.loads(facts).items() if k not in ours}) for key, at, facts in lines]


def assert_valid(run, *checks):
    assert warcs(run)
    assert not list((run.folder / "out").glob("*.open"))
    tool("warcio", "check", *warcs(run))
    for path in warcs(run):
        for check in checks:
            tool("fastwarc", "check", *check, path)
        index = Path(str(path).replace(".warc.gz", ".cdxj")).read_text()
        assert index_lines(index) == index_lines(tool("cdxj-indexer", "--sort", path))


def test_every_kind_of_answer_is_stored_validly(run):
    web = run.serve({f"https://paper.org/{name}": answer for name, answer in ANSWERS.items()})
    rows = archive(run, web.routes, *FAST, "--max-size", "1k").rows
    assert {row["outcome"] for row in rows} == {"ok"}
    assert {row["url"][18:]: row["cut"] for row in rows if row["cut"]} == {"cut": "disconnect", "oversized": "length"}
    found = {record.rec_headers["WARC-Target-URI"][18:]: (record, body) for record, body in records(run)}
    bodies = {"chunked": b"abcde", "gzipped": ZIPPED, "empty": b"", "103": b"after hints", "oversized": b"x" * 1024}
    assert {name: found[name][1] for name in bodies} == bodies
    assert found["chunked"][0].http_headers["X-Crawler-Transfer-Encoding"] == "chunked"
    cut = found["cut"][0]
    assert (cut.rec_headers["WARC-Truncated"], cut.http_headers["Content-Length"]) == ("disconnect", None)
    with (run.folder / "out" / rows[1]["warc_file"]).open("rb") as file:
        file.seek(int(rows[1]["warc_offset"]))
        assert next(iter(ArchiveIterator(file))).raw_stream.read() == b"abcde"

    web.routes["https://paper.org/plain"] = "200 Changed"
    archive(run, web.routes, *FAST, "--max-size", "1k", "--refresh")
    revisited = {record.rec_headers["WARC-Refers-To-Target-URI"][18:] for record, _ in records(run, "revisit")}
    assert revisited == {"chunked", "gzipped", "empty", "204", "103", "odd"}
    assert_valid(run, ["-q"], ["-p", "-q"])


def test_a_second_run_fetches_only_what_failed(run):
    web = run.serve(
        {
            "https://bit.ly/a": "301 https://paper.org/fine",
            "https://paper.org/fine": PAGE,
            "https://paper.org/caf%C3%A9": PAGE,
            "https://paper.org/gone": "404 Gone",
            "https://paper.org/bounce": {"cookie": "a=1", "with": PAGE, "without": "302 /bounce\nSet-Cookie: a=1"},
            "https://bit.ly/b": "301 https://paper.org/flaky",
            "https://paper.org/flaky": ["500 Oops", PAGE],
            "https://paper.org/cut": [ANSWERS["cut"], PAGE],
            "https://paper.org/big": ANSWERS["oversized"],
        }
    )
    options = (*FAST, "--retries", 0, "--max-size", "1k")
    archive(run, web.routes, *options)
    assert "https://bit.ly/robots.txt" not in web.urls()
    pages_asked(web)
    outcomes = archive(run, [*web.routes, "HTTPS://PAPER.org:443/café#top"], *options).column("outcome")
    assert sorted(pages_asked(web)) == ["https://paper.org/cut", "https://paper.org/flaky"]
    assert (
        outcomes
        == ["already_archived"] * 3 + ["http_error", "already_archived"] + ["ok"] * 3 + ["already_archived"] * 2
    )
    archive(run, web.routes)
    assert pages_asked(web) == ["https://paper.org/big"]
    archive(run, web.routes)
    assert (web.requests, len(warcs(run))) == ([], 3)


def test_a_folder_that_wget_filled_counts_as_had(run):
    if not shutil.which("wget"):
        lacking("wget")
    routes = {"a|b": PAGE, "moved": "301 /end", "end": PAGE, "cut": ANSWERS["cut"], "busy": "503 Wait", "lost": PAGE}
    web = run.serve({f"http://paper.org/{name}": answer for name, answer in routes.items()})
    (run.folder / "out").mkdir()
    links = list(web.routes)
    for urls in (links[-1:], links[:-1]):  # the second run overwrites the first one's WARC
        wget = ["wget", "-q", "--no-proxy", "-t1", "-O/dev/null", "--warc-cdx", "--warc-file=out/web-2024", *urls]
        subprocess.run(closed_network.with_hosts(web.folder, wget), cwd=run.folder)
    pages_asked(web)
    run("archive", "-i", run.write("links.txt", links), "--warc-file=out/web", "--warc-cdx", "--retries", 0, *FAST)
    assert sorted(pages_asked(web)) == [f"http://paper.org/{name}" for name in ("busy", "cut", "lost")]
    ours, theirs = (path.read_text().splitlines() for path in sorted((run.folder / "out").glob("*.cdx"), reverse=True))
    assert (ours[0], {len(line.split()) for line in ours[1:]}) == (theirs[0], {11})


def noise(request):
    return "200 " + random.Random(request.url).randbytes(30_000).hex()


def test_killed_at_random_moments_it_ends_with_every_page(run):
    web = run.serve({"http://paper.org/robots.txt": "404 ", "http://paper.org/*": noise})
    links = [f"http://paper.org/{n}" for n in range(400)]
    options, rng = (*FAST, "--per-site", 4, "--warc-max-size", "3M"), random.Random(1)
    for _ in range(5):
        target = len(web.requests) + rng.randrange(2, 70)
        with run.start("archive", run.write("links.txt", links), "--warc-file", "out/web", *options) as process:
            wait_until(lambda: len(web.requests) >= target)  # noqa: B023
            process.kill()
        for path in (run.folder / "out").glob("*.open"):  # as if the last write had been cut
            os.truncate(path, max(0, path.stat().st_size - rng.randrange(40_000)))
    assert set(archive(run, links, *options).column("outcome")) == {"ok", "already_archived"}
    assert sorted(stored(run)) == sorted(links)
    assert_valid(run, ["-p", "-q"])


def test_a_second_run_on_the_prefix_is_refused(run):
    web = run.serve({"http://paper.org/*": PAGE, "http://other.org/": PAGE})
    links = [f"http://paper.org/{n}" for n in range(40)]
    with run.start("archive", run.write("slow.txt", links), "--warc-file", "out/web", *OPEN, "--rate", 10) as first:
        wait_until(lambda: len(web.requests) > 3)
        assert "Another run is writing" in archive(run, links, code=1).err
        first.communicate()
    archive(run, ["http://other.org/"])
    assert sorted(stored(run)) == sorted([*links, "http://other.org/"])
    assert_valid(run)


def test_a_full_disk_stops_the_run_with_every_finished_record_readable(run):
    resource = pytest.importorskip("resource")

    run.serve({"http://paper.org/*": noise})
    links = [f"http://paper.org/{n}" for n in range(20)]
    result = archive(run, links, code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2))
    assert ("disk is full" in result.err, result.out) == (True, "")
    assert_valid(run)
    kept = len(stored(run))
    assert Counter(archive(run, links).column("outcome")) == {"already_archived": kept, "ok": 20 - kept}


def test_a_big_body_does_not_sit_in_memory(run):
    run.serve(
        {"http://paper.org/big": lambda _: itertools.chain([OK + b"\r\n"], itertools.repeat(bytes(1 << 20), 400))}
    )
    source = """
[row] = linktrail.archive(["http://paper.org/big"], "out/web", allow_network="127.0.0.0/8", max_size="1G")
print(row.bytes >> 20, repr(row.cut), int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 200_000)"""
    assert run.python(source) == "400 '' True"


def test_time_limits_cut_a_body_but_a_steady_one_may_outlast_the_timeout(run):
    def drip(count, start=OK + b"\r\n"):
        return lambda _: itertools.chain([start], (time.sleep(0.1) or b"x" for _ in range(count)))

    web = run.serve({"http://a.org/": drip(20), "http://b.org/": drip(300), "http://c.org/": drip(300, OK + b"X: ")})
    rows = archive(run, web.routes, *FAST, "--timeout", 1, "--max-time", 4, "--retries", 0).rows
    assert [(row["outcome"], row["cut"]) for row in rows] == [("ok", ""), ("ok", "time"), ("timeout", "")]


def test_robots(run):
    rules = "raw:HTTP/1.1 200 OK\r\n\r\n\xef\xbb\xbfUser-agent: linktrail\nDisallow: /private\nCrawl-delay: 0.4\n"
    web = run.serve(
        {
            "http://a.org/robots.txt": "301 /rules",
            "http://a.org/rules": rules,
            "http://a.org/in": "302 /private",
            "http://a.org/*": PAGE,
            "http://ill.org/robots.txt": "500 Oops",
            "http://ill.org/*": PAGE,
        }
    )
    links = ["http://a.org/open", "http://a.org/private", "http://a.org/in", "http://ill.org/a", "http://gone.org/a"]
    outcomes = archive(run, links, *FAST, "--retries", 0, "--per-site", 4).column("outcome")
    assert outcomes == ["ok", "robots_denied", "robots_denied", "robots_denied", "dns_error"]
    assert all(b.at - a.at >= 0.4 for a, b in itertools.pairwise(web.asked("http://a.org")[1:]))
    assert sorted(set(pages_asked(web))) == ["http://a.org/in", "http://a.org/open", "http://a.org/rules"]
    assert archive(run, links, *FAST, "--ignore-robots").column("outcome")[1:4] == ["ok"] * 3


@pytest.mark.parametrize(("options", "gap"), [(OPEN, 0.45), ((*FAST, "--wait", 0.3), 0.3)])
def test_a_site_is_asked_gently(run, options, gap):
    web = run.serve({"http://paper.org/*": PAGE})
    archive(run, [f"http://paper.org/{n}" for n in range(3)], *options)
    assert len([url for url in web.urls() if "robots" not in url]) == 3
    assert all(b.at - a.at >= gap for a, b in itertools.pairwise(web.requests))


def test_secrets_are_sent_but_not_stored_and_the_guard_covers_robots(run):
    web = run.serve({"http://paper.org/a": PAGE})
    assert (archive(run, web.routes, "--rate", 0).column("outcome"), web.connections) == (["blocked"], 0)
    archive(run, web.routes, *FAST, "--header", "Cookie: id=hush", "--header", "X-Project: mine", "-U", "Mine/1")
    archive(run, ["http://ann:hush@paper.org/b"])
    assert web.asked("http://paper.org/a")[0].headers["cookie"] == "id=hush"
    content = b"".join(gzip.decompress(path.read_bytes()) for path in warcs(run))
    assert (b"hush" in content, b"Basic" in content, b"User-Agent: Mine/1\r\n" in content) == (False, False, True)


@given(
    st.sampled_from(["a.org", "www.a.org", "www2.b-c.a.org", "www.org", "127.0.0.1"]), st.text("/.aB_-%?", max_size=8)
)
def test_plain_urls_sort_as_the_library_has_them(host, path):
    assert sort_key(f"https://{host}/{path}") == surt.surt(f"https://{host}/{path}")


def test_a_wall_is_never_passed_off_as_the_page(run):
    run.serve({"https://paper.org/story": "302 /login?next=/story", "https://paper.org/login*": PAGE})
    assert [archive(run, ["https://paper.org/story"]).column("outcome") for _ in range(2)] == [["walled"]] * 2


def test_what_is_not_the_page_is_not_had(run):
    test = ["200 <title>Just a moment...</title>", PAGE]
    run.serve({"http://a.org/test": test, "http://a.org/loop": "302 /loop", "http://b.org/robots.txt": ANSWERS["cut"]})
    links = ["http://a.org/test", "http://a.org/loop", "http://b.org/a"]
    runs = [archive(run, links).column("outcome") for _ in range(2)]
    assert runs == [["walled", "loop", "bad_response"], ["ok", "loop", "bad_response"]]


def test_a_password_stays_out_of_the_files_and_titles_stay_in_the_package(run):
    web = run.serve({"https://a.org/p": "200 <meta http-equiv=refresh content='0;q'>", "https://a.org/q": PAGE})
    for _ in range(2):
        archive(run, ["https://bob:hush@a.org/p"], *FAST, "--wacz")
    with zipfile.ZipFile(run.folder / "out/web.wacz") as package:
        assert b'"A page"' in package.read("pages/pages.jsonl")
        assert b"hush" not in package.read("indexes/index.cdxj") + gzip.decompress(warcs(run)[0].read_bytes())
    assert len(pages_asked(web)) == 2


def test_mending_keeps_a_copy_of_a_file_that_is_damaged_within(run):
    run.serve({"http://paper.org/*": noise})
    links = [f"http://paper.org/{n}" for n in range(5)]
    archive(run, links)
    [path] = warcs(run)
    damaged = path.read_bytes()[:2000] + b"\xff" * 64 + path.read_bytes()[2064:]
    shutil.rmtree(run.folder / "out")
    run.write(f"out/{path.name}.open", damaged)
    assert archive(run, links).column("outcome") == ["ok"] * 5
    assert Path(f"{path}.damaged").read_bytes() == damaged


def test_a_refusal_is_no_copy_and_a_second_run_says_what_the_first_did(run):
    web = run.serve(
        {
            "https://a.org/403": ["403 No", PAGE],
            "https://a.org/401": ["401 Who", PAGE],
            "https://a.org/story": ["302 /login?next=/story", PAGE],
            "https://a.org/login*": PAGE,
            "https://a.org/410": "410 Gone",
            "https://a.org/2020/soft": "200 <title>Page not found</title>",
        }
    )
    links = [url for url in web.routes if "*" not in url]
    assert archive(run, links).column("outcome") == ["http_error", "http_error", "walled", "http_error", "soft_404"]
    pages_asked(web)
    assert archive(run, links).column("outcome") == ["ok", "ok", "ok", "http_error", "soft_404"]
    assert sorted(pages_asked(web)) == sorted(links[:3])
