"""Unsteady networks and sites that turn us away. Unless a test says otherwise, every link is alive."""

import gzip
import itertools
import socket
import threading
import time
from collections import Counter

import pytest
from conftest import FAST, PAGE, hurried, read_rows

from linktrail.net.congestion import CongestionControl, Flow
from linktrail.system import system_lookup

LINKS = [f"http://t.co/{n}" for n in range(150)]
PORTAL = "302 http://gate.hotel.org/welcome?from=x"


class World:
    """A shortener whose links lead to stories on 150 sites. After `good` requests, `trouble` may answer instead."""

    def __init__(self, run, trouble=lambda request: None, good=60):
        self.trouble, self.good, self.asked = trouble, good, itertools.count()
        self.hosts = ["t.co", "gate.hotel.org", "shield.org", *(f"site{n}.org" for n in range(150))]
        self.web = run.serve({f"http://{host}/*": self.answer for host in self.hosts})

    def answer(self, request):
        if next(self.asked) >= self.good and (answer := self.trouble(request)):
            return answer
        host, _, path = request.url[7:].partition("/")
        return f"301 http://site{path}.org/{path}" if host == "t.co" else f"200 <title>Story {path}</title>"

    def calm(self):
        self.trouble = lambda request: None


def once(leave, seconds, come_back):
    """Trouble that begins at the first request that meets it, and ends by itself."""
    began = threading.Lock()

    def trouble(_):
        if began.acquire(blocking=False):
            leave()
            threading.Timer(seconds, come_back).start()

    return trouble


def stories(result):
    return [row["title"] for row in result.rows] == [f"Story {n}" for n in range(150)]


def test_names_that_are_all_denied_for_a_while_are_waited_for(run):
    world = World(run, once(lambda: world.web.name_hosts([]), 2, lambda: world.web.name_hosts(world.hosts)))
    result = run.resolve(LINKS, *FAST, "--per-site", 2, **hurried(20))
    assert stories(result)
    assert "The network seems to be down" in result.err
    assert "The network was away" in result.err


def test_a_network_that_refuses_every_connection_for_a_while_is_waited_for(run):
    def leave():
        world.trouble = lambda _: "drop"
        threading.Thread(target=world.web.close).start()

    def come_back():
        world.calm()
        world.web.servers = [world.web.listen(80)]

    world = World(run, once(leave, 2, come_back))
    assert stories(run.resolve(LINKS, *FAST, "--per-site", 2, **hurried(20)))


def test_silence_is_waited_out_however_many_tries_it_outlasts(run):
    def leave():
        world.trouble = lambda _: "hang"

    world = World(run, once(leave, 4, lambda: world.calm()), good=200)
    assert stories(run.resolve(LINKS, *FAST, "--timeout", 1, "--retries", 0, **hurried(10)))


def test_after_ten_minutes_the_run_stops_and_keeps_no_failure(run):
    world = World(run, lambda _: "drop", good=200)
    run.write("out.csv", "earlier")
    assert "10 minutes" in run.resolve(LINKS, *FAST, "-o", "out.csv", code=1, **hurried(150)).err
    assert run.read("out.csv") == "earlier"
    assert set(run("cache", "export", "--all").column("status")) <= {"200", "301"}
    world.calm()
    assert stories(run.resolve(LINKS, *FAST))


def test_an_address_that_works_outlasts_a_failing_name_server(run):
    World(run, lambda _: run.write("servfail", "t.co") and None, good=5)
    assert stories(run.resolve(LINKS, *FAST, "--site-rate", "t.co=0.2", **hurried(200)))  # twelve minutes


@pytest.mark.parametrize(
    "command", [("report", "-o", "r"), ("bookmarks", "-o", "r/index.html"), ("resolve", "-o", "r/x.csv")]
)
def test_with_no_network_nothing_is_replaced_or_kept(run, command):
    run.serve({})
    pages = [run.write(name, "earlier") for name in ("r/index.html", "r/x.csv")]
    run.write("links.txt", [f"http://site{n}.org/a" for n in range(4)])
    assert "Nothing could be reached" in run(*command, "links.txt", code=1).err
    assert [run.read(name) for name in pages] == ["earlier"] * 2
    assert run("cache", "export", "--all").rows == []


def test_only_the_other_sides_word_is_rot(run):
    web = run.serve({"http://paper.org/a": PAGE, "http://lame.org/": PAGE, "http://slow.org/": "hang"})
    run.write("servfail", "lame.org")
    closed = [f"http://paper.org:81/{n}" for n in range(40)]
    links = ["http://paper.org/a", "http://gone.org/", "http://lame.org/", "http://slow.org/", *closed]
    options = (*FAST, "--timeout", 1, "--per-site", 1)
    cold = run.resolve(links, *options, **hurried(5))
    assert cold.column("state")[:4] == ["alive", "rotted", "unclear", "unclear"]
    assert {(row["state"], "not asked" in row["chain"]) for row in cold.rows[4:]} == {
        ("rotted", False),
        ("unchecked", True),
    }
    web.requests.clear()
    assert run.resolve(links[:4], *options, **hurried(5)).column("state") == cold.column("state")[:4]
    assert web.urls("http://paper.org") == []
    assert run.resolve(links, "--offline").column("state") == cold.column("state")


def test_a_lone_failure_is_unclear_and_new_dead_links_among_cached_ones_are_no_outage(run):
    run.serve({"http://paper.org/a": PAGE})
    gone = [f"http://gone{n}.org/" for n in range(4)]
    assert run.resolve(gone[:1], *FAST).column("state") == ["unclear"]
    run.resolve(["http://paper.org/a"], *FAST)
    assert run.resolve(["http://paper.org/a", *gone], *FAST).column("state") == ["alive"] + ["rotted"] * 4


def test_a_failed_query_beside_an_empty_answer_is_not_a_missing_name(monkeypatch):
    def getaddrinfo(host, port, family=0, type=0):
        raise socket.gaierror(socket.EAI_AGAIN if family == socket.AF_INET else socket.EAI_NONAME, "")

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    with pytest.raises(socket.gaierror) as raised:
        system_lookup("paper.example")
    assert raised.value.errno == socket.EAI_AGAIN


@pytest.mark.parametrize(
    "refusal",
    [
        "403 No",
        "404 No",
        "200 <title>Hold on {n:06}</title>",
        "302 http://shield.org/check?url={n}",
        "200 {{}}\nContent-Type: application/json",
    ],
)
def test_a_refusal_of_any_form_is_left_for_the_next_run(run, refusal):
    world = World(run, lambda request: "t.co" in request.url and refusal.format(n=len(world.web.requests)), good=20)
    first = run.resolve(LINKS, *FAST, "--per-site", 4)
    assert {row["title"][:5] or row["outcome"] for row in first.rows} == {"Story", "rate_limited"}
    assert set(first.column("state")) == {"alive", "unclear", "unchecked"}
    assert len(world.web.asked("http://t.co")) < 70
    assert "t.co began to give one answer to everything" in first.err
    for command, page in ((("report", "-o", "r"), "r/index.html"), (("bookmarks", "-o", "b.html"), "b.html")):
        run(*command, "-", stdin=first.out)
        assert f"Incomplete: {first.column('outcome').count('rate_limited')} links" in run.read(page)
    assert set(run.resolve(LINKS, *FAST).column("outcome")) == {"ok", "rate_limited"}  # still refused, from the start
    world.calm()
    run("report", "links.txt", "-o", "r", *FAST)
    assert [row["title"] for row in read_rows(run.read("r/links.csv"))] == [f"Story {n}" for n in range(150)]
    assert "Incomplete" not in run.read("r/index.html")


@pytest.mark.parametrize(("alike", "outcome"), [("301 http://site1.org/viral", "ok"), ("404 Gone", "dead_short_link")])
def test_answers_that_are_truly_alike_cost_few_requests(run, alike, outcome):
    world = World(run, lambda request: "t.co" in request.url and int(request.url[12:]) > 9 and alike, good=0)
    cold = run.resolve(LINKS, *FAST)
    assert set(cold.column("outcome")[10:]) == {outcome}
    assert 150 < len(world.web.asked("http://t.co")) <= 156
    world.web.requests.clear()
    assert (run.resolve(LINKS, *FAST).out, world.web.requests) == (cold.out, [])


@pytest.mark.parametrize("portal", [PORTAL, "200 <title>Welcome, guest</title>", "511 Sign in"])
def test_a_portal_in_mid_run_is_waited_out(run, portal):
    def leave():
        world.trouble = lambda _: portal

    world = World(run, once(leave, 3, lambda: world.calm()), good=100)
    result = run.resolve(LINKS, *FAST, "--per-site", 2, **hurried(2))
    assert stories(result)
    assert "Sign in with a browser" in result.err


def test_a_quota_of_two_minutes_is_waited_out(run):
    def leave():
        world.trouble = lambda request: "t.co" in request.url and "429 Wait"

    world = World(run, once(leave, 125 / 40, lambda: world.calm()))
    assert stories(run.resolve(LINKS, *FAST, "--per-site", 2, **hurried(40)))


def test_a_host_that_was_down_is_probed_and_taken_up_again(run):
    world = World(run, lambda request: "shield" in request.url and next(tries) < 5 and "hang", good=0)
    tries = itertools.count()
    links = [f"http://shield.org/{n}" for n in range(12)] + LINKS[:60]
    result = run.resolve(
        links, *FAST, "--timeout", 0.5, "--retries", 0, "--per-site", 1, "--site-rate", "t.co=0.2", **hurried(50)
    )
    assert result.column("outcome")[:12] == ["timeout"] * 5 + ["ok"] * 7
    assert world.web.asked("http://shield")[-1].at < world.web.asked("http://t.co")[-1].at


@pytest.mark.parametrize(
    "answer",
    [
        "302 http://wifi.hotel.org/login?from=x",
        "302 https://gate.hotel.org/welcome",
        "200 <title>Hotel WiFi Login</title>",
    ],
)
def test_a_portal_from_the_start_is_named_and_not_kept(run, answer):
    links = [f"http://{host}/a" for host in ("bit.ly", "t.co", "paper.org")]
    landing = dict.fromkeys(
        ["http://wifi.hotel.org/*", "https://gate.hotel.org/*"], "200 <title>Guest network login</title>"
    )
    run.serve(dict.fromkeys(links, answer) | landing)
    assert "captive portal" in run.resolve(links, *FAST, "-o", "out.csv", code=1).err
    assert not (run.folder / "out.csv").exists()
    assert run("cache", "export", "--all").rows == []


@pytest.mark.parametrize(
    ("link", "answer"),
    [
        ("http://site{}.org/a/story", "200 <title>Biodiversity Hotspots</title>"),
        ("http://paper.org/a/{}", "200 <title>Hotel WiFi login</title>"),
        ("http://t.co/{}", "301 http://wifi-news.org/hotspots"),
        ("http://t.co/{}", "301 http://portal.city.org/story"),
        ("http://s{}.co/aB", "301 http://paper.org/story"),
        ("http://old{}.org/2012/story.html", "301 https://paper.org/opinion/guest-essay"),
    ],
)
def test_what_only_looks_like_a_portal(run, link, answer):
    links = [link.format(n) for n in range(12)]
    run.serve(dict.fromkeys(links, answer) | ({answer[4:]: PAGE} if answer[0] == "3" else {}))
    assert set(run.resolve(links, *FAST).column("status")) == {"200"}
    assert set(run("archive", "links.txt", "--warc-file", "w", *FAST).column("status")) == {"200"}


def test_refusals_stay_in_the_warc_but_count_as_no_copy(run):
    world = World(run, lambda request: "200 <title>Go away</title>", good=6)
    run.write("links.txt", [f"http://site1.org/{n}" for n in range(30)])
    first = Counter(run("archive", "links.txt", "--warc-file", "w", *FAST).column("outcome"))
    assert first == {"ok": 5, "rate_limited": 25}
    assert b"Go away" in gzip.decompress(next(run.folder.glob("w-*.warc.gz")).read_bytes())
    world.calm()
    assert Counter(run("archive", "links.txt", "--warc-file", "w", *FAST).column("outcome")) == {
        "already_archived": 5,
        "ok": 25,
    }


def test_a_full_line_lowers_the_limit_until_there_is_room_again():
    control = CongestionControl(512)
    assert control.update([Flow(f"site{n}", 3, 6000) for n in range(500)], 1e6, 0)
    assert control.limit == 31
    assert not control.update([Flow(f"site{n}", 3, 96_000) for n in range(31)], 1e6, 5)
    assert control.limit == 31
    for _ in range(20):
        control.update([Flow("site", 0.1, 50_000)], 1e7, 50)
    assert control.limit == 512


@pytest.mark.parametrize(
    ("flows", "byte_rate", "answers"),
    [
        ([Flow("one slow site", 9, 100)] * 50, 500, 0),
        ([Flow(f"tarpit{n}", 9, 100) for n in range(20)], 200_000, 300),
        ([Flow(f"site{n}", 1, 100) for n in range(500)], 50_000, 0),
    ],
)
def test_slow_sites_are_not_a_full_line(flows, byte_rate, answers):
    control = CongestionControl(512)
    assert (control.update(flows, byte_rate, answers), control.limit) == (False, 512)


def test_a_link_that_brings_an_outage_on_each_time_is_given_up(run):
    def trouble(request):
        if "site9" in request.url:
            down_until[0] = time.monotonic() + 0.5
        return time.monotonic() < down_until[0] and "drop"

    down_until = [0]
    World(run, trouble, good=0)
    rows = run.resolve(
        [*(f"http://site{n}.org/a" for n in range(5)), LINKS[9]],
        *FAST,
        "--site-rate",
        "site9.org=0.1",
        "--concurrency",
        1,
        **hurried(60),
    ).rows
    assert (rows[0]["state"], rows[-1]["state"]) == ("alive", "unclear")


def test_one_site_that_stops_answering_still_gives_an_output(run):
    World(run, lambda _: "drop", good=5)
    for _ in range(2):
        result = run.resolve([f"http://site1.org/{n}" for n in range(30)], *FAST, "--per-site", 1, **hurried(60))
        assert Counter(result.column("state")) == {"alive": 5, "unclear": 25}


def test_a_portal_that_a_few_links_met_is_not_their_destination(run):
    world = World(
        run, lambda request: "200 <title>Hotel WiFi Login</title>" if "gate" in request.url else PORTAL, good=0
    )
    assert run.resolve(LINKS[:2], *FAST).column("outcome") == ["walled"] * 2
    world.calm()
    assert run.resolve(LINKS[:2], *FAST).column("title") == ["Story 0", "Story 1"]


@pytest.mark.parametrize("statuses", [["404 No"], ["404 No", "403 No"]])
def test_refresh_compares_with_the_last_answers(run, statuses):
    world, links = World(run), [f"http://site1.org/{n}" for n in range(20)]
    run.resolve(links, *FAST)
    world.good, world.trouble = 0, lambda _: statuses[len(world.web.requests) % len(statuses)]
    assert set(run.resolve(links, *FAST, "--refresh").column("outcome")) == {"rate_limited"}


def test_a_site_that_answered_today_and_now_refuses_connections_is_unclear(run, site):
    run.serve({"https://paper.org/a": PAGE})
    run.resolve([f"{site.url}/story"], *FAST)
    site.close()
    assert (
        run.resolve([f"{site.url}/story", f"{site.url}/new", "https://paper.org/a"], *FAST).column("state")[1]
        == "unclear"
    )
