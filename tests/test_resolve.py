"""Chains and hostile servers, beyond the files of cases."""

import itertools
import time
import zlib

import pytest
from conftest import FAST, PAGE

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def endless(_):
    return itertools.chain([HEAD + b"\r\n<title>Endless</title>"], itertools.repeat(b"x" * 65536, 100_000))


def drip(start):
    def pieces(_):
        yield start
        for _ in range(200):
            time.sleep(0.1)
            yield b"x"

    return pieces


def bomb(_):
    packer = zlib.compressobj(wbits=31)
    yield HEAD + b"Content-Encoding: gzip\r\n\r\n" + packer.compress(b"<title>Bomb</title>")
    for _ in range(10_000):
        yield packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_SYNC_FLUSH)


def test_hostile_servers_are_rows(run):
    answers = {
        "endless": (endless, "ok", "Endless"),
        "bomb": (bomb, "ok", "Bomb"),
        "body-drip": (drip(HEAD + b"\r\n<title>Drip</title>"), "ok", "Drip"),
        "head-drip": (drip(HEAD + b"X: "), "timeout", ""),
        "endless-head": (
            lambda _: itertools.chain([HEAD], itertools.repeat(b"X: y\r\n" * 999, 9999)),
            "bad_response",
            "",
        ),
        "cut-head": ("raw:HTTP/1.1 200 OK\r\nContent-Ty", "bad_response", ""),
        "cut-location": ("raw:HTTP/1.1 301 Moved\r\nLocation: http://endless.org/ar", "bad_response", ""),
        "not-http": ("raw:SSH-2.0-OpenSSH\r\n", "bad_response", ""),
        "nul": ("raw:HTTP/1.1 200 OK\r\nX: \0\r\n\r\n", "bad_response", ""),
        "silent": ("drop", "bad_response", ""),
        "bad-location": ("301 http://[oops", "bad_redirect", ""),
        "escapes": ("200 <title>=cmd|'/c calc'!A0\x1b[2J</title>", "ok", "'=cmd|'/c calc'!A0[2J"),
    }
    web = run.serve({f"http://{name}.org/": answer for name, (answer, *_) in answers.items()})
    rows = run.resolve(web.routes, *FAST, "--timeout", 1.5, "--retries", 0).rows
    assert [(row["outcome"], row["title"]) for row in rows] == [expected[1:] for expected in answers.values()]


def test_the_row_tells_the_whole_chain(run):
    web = run.serve(
        {
            "https://bit.ly/a": "301 http://paper.org/1?fbclid=x",
            "http://paper.org/1?fbclid=x": "302 /2",
            "http://paper.org/2": PAGE,
        }
    )
    [row] = run("resolve", run.write("in.csv", "id,Link,status\n901656910939770881,https://bit.ly/a,new\n"), *FAST).rows
    assert row.pop("checked_at")[:4] == time.strftime("%Y", time.gmtime())
    assert list(row.items()) == [
        ("longurl", "http://paper.org/2"),
        ("id", "901656910939770881"),
        ("Link", "https://bit.ly/a"),
        ("input_status", "new"),
        ("outcome", "ok"),
        ("status", "200"),
        ("hops", "2"),
        ("chain", "https://bit.ly/a [301] -> http://paper.org/1?fbclid=x [302] -> http://paper.org/2 [200]"),
        ("shared_url", "http://paper.org/1?fbclid=x"),
        ("clean_url", "http://paper.org/2"),
        ("domain", "paper.org"),
        ("title", "A page"),
        ("canonical", ""),
        ("state", "alive"),
        ("url_key", "paper.org/2"),
        ("recovered_from", ""),
        ("archived_copy", ""),
    ]
    assert web.requests[0].headers["user-agent"].startswith("linktrail/0.")


@pytest.mark.parametrize(
    ("chain", "outcome", "destination"),
    [
        ("https://bit.ly/a https://paper.org/", "ok", 1),
        ("https://unlisted.to/x7Yz https://paper.org/", "ok", 1),
        ("http://paper.org/index.html https://www.paper.org/en/", "ok", 1),
        ("https://paper.org/2010/story https://paper.org/?p=12", "ok", 1),
        ("https://paper.org/?p=12 https://paper.org/", "moved_to_home", 0),
        ("https://old.org/2010/story.html https://parking.com/?domain=old.org", "moved_to_home", 0),
        ("https://unlisted.to/x7Yz https://paper.org/a/story https://paper.org/home", "moved_to_home", 1),
        ("https://mail.org/track/click?id=2 https://paper.org/", "ok", 1),
        ("https://paper.org/sports https://paper.org/tv", "ok", 1),
        ("https://old.com/flood https://parked.com/", "moved_to_home", 0),
        ("https://bit.ly/a https://bitly.com/", "dead_short_link", 0),
        ("https://t.co/a https://bitly.com/", "ok", 1),
    ],
)
def test_a_home_page_at_the_end(run, chain, outcome, destination):
    urls = chain.split()
    run.serve({url: f"301 {onward}" for url, onward in itertools.pairwise(urls)} | {urls[-1]: PAGE})
    [row] = run.resolve(urls[:1], *FAST).rows
    assert (row["outcome"], row["clean_url"]) == (outcome, urls[destination])


def test_too_many_redirects_keeps_the_furthest_url(run):
    web = run.serve({"http://on.org/*": lambda request: f"302 /{int(request.url[14:]) + 1}"})
    [row] = run.resolve(["http://on.org/0"], *FAST, "--max-redirects", 3).rows
    assert (row["outcome"], row["longurl"], len(web.requests)) == ("too_many_redirects", "http://on.org/4", 4)


def test_cookies_stay_in_their_chain_and_out_of_the_cache(run):
    def page(request):
        return f"200 <title>{request.headers.get('cookie', 'none')[:5]}</title>"

    routes = {f"http://paper.org/{n}": f"302 /page\nSet-Cookie: who={n}secret" for n in "ab"}
    web = run.serve(routes | {"http://paper.org/c": "302 /page", "http://paper.org/page": page})
    links = [f"http://paper.org/{n}" for n in "abc"]
    cold = run.resolve(links, *FAST, "--concurrency", 1)
    assert cold.column("title") == ["who=a", "who=b", "none"]
    web.requests.clear()
    assert (run.resolve(links, *FAST).out, web.requests) == (cold.out, [])
    assert "secret" not in run("cache", "export", "--all").out


def test_a_bounce_that_failed_halfway_is_walked_again_with_cookies(run):
    inside = [{"cookie": "ok=1", "with": answer, "without": "403 No"} for answer in ("500 Oops", PAGE)]
    run.serve({"http://paper.org/a": "302 /b\nSet-Cookie: ok=1", "http://paper.org/b": inside})
    statuses = [run.resolve(["http://paper.org/a"], *FAST, "--retries", 0).column("status") for _ in range(2)]
    assert statuses == [["500"], ["200"]]


def test_a_loop_that_keeps_setting_cookies_is_a_loop(run):
    run.serve({"http://paper.org/a": lambda request: f"302 /a\nSet-Cookie: at={request.at}"})
    assert run.resolve(["http://paper.org/a"], *FAST).column("outcome") == ["loop"]


def test_http2_is_spoken_where_it_is_offered(run):
    web = run.serve({"https://paper.org/a": "301 /b", "https://paper.org/b": PAGE})
    web.tls.set_alpn_protocols(["h2"])
    assert run.resolve(["https://paper.org/a"], *FAST).column("title") == ["A page"]
    assert ([request.headers[":path"] for request in web.requests], web.connections) == (["/a", "/b"], 1)


def test_look_ups_that_hang_do_not_hold_up_the_others(run):
    web = run.serve({"http://paper.org/": PAGE})
    source = f"""
import time
from linktrail.system import System
lookup = lambda host: ["{web.address}"] if host == "paper.org" else time.sleep(100)
links = [f"http://stuck{{n}}.org/" for n in range(50)] + ["http://paper.org/"]
options = dict(allow_network="127.0.0.0/8", timeout=3, retries=0, system=System(lookup=lookup))
for result in linktrail.iter_resolve(links, **options): print(result.outcome)"""
    assert run.python(source).split() == ["ok"] + ["dns_error"] * 50


def test_the_library_resolves_in_order_from_any_thread(run):
    run.serve({"http://bit.ly/a": "301 https://paper.org/a", "https://paper.org/a": PAGE})
    source = """
from concurrent.futures import ThreadPoolExecutor
options = dict(allow_network=["127.0.0.0/8"], rate=0)
for each in linktrail.resolve(["bit.ly/a", "no link", "bit.ly/a"], **options): print(each.outcome, each.status)
print(ThreadPoolExecutor().submit(linktrail.expand, "bit.ly/a", **options).result())"""
    assert run.python(source).splitlines() == ["ok 200", "invalid_url None", "ok 200", "https://paper.org/a"]


def test_few_descriptors_give_no_false_failures(run):
    resource = pytest.importorskip("resource")

    web = run.serve({f"http://site{n}.org/": PAGE for n in range(600)})
    result = run.resolve(
        web.routes, *FAST, "--retries", 0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
    )
    assert set(result.column("outcome")) == {"ok"}
