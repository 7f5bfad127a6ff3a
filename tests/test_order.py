"""Which requests go first in a long run, and how long it has to go."""

import signal
from collections import Counter

import pytest
from conftest import FAST, PAGE, wait_until

from linktrail.fetch.backlog import Queue
from linktrail.fetch.time_left import TimeLeft

# Little room, so that a small run meets what a million links do.
CRAMPED = """
import linktrail.fetch.loop as loop, linktrail.fetch.session as session
loop._MOST_WAITING, session._ROOM_OF_SITE = 60, 10
from linktrail.cli.main import main
main()"""


def test_the_most_shared_go_first_at_every_hop(run):
    web = run.serve(
        {
            "https://t.co/*": lambda request: f"301 https://a.org/{request.url[13:]}",
            "https://a.org/*": lambda request: f"200 <title>{request.url}</title>",
        }
    )
    links = [f"https://a.org/rare{n}" for n in range(20)] + [
        f"https://t.co/s{n}" for n in range(1, 4) for _ in range(n + 1)
    ]
    assert run.resolve(links, *FAST, "--site-rate", "a.org=10", "--per-site", 1).column("url") == links
    assert web.urls("https://t.co") == [f"https://t.co/s{n}" for n in (3, 2, 1)]
    assert {f"https://a.org/s{n}" for n in (1, 2, 3)} < set(web.urls("https://a.org")[:10])


@pytest.mark.parametrize("start", ["https://slow.org/", "https://t.co/"])
def test_a_slow_site_holds_up_no_other_and_a_stopped_run_has_every_row(run, start):
    def titled(request):
        return f"200 <title>{request.url}</title>"

    web = run.serve(
        {
            "https://t.co/*": lambda request: f"301 https://slow.org/{request.url[13:]}",
            "https://slow.org/*": titled,
            "https://fast.org/*": titled,
        }
    )
    links = [f"{start}a{n}" for n in range(400)] + [f"https://fast.org/{n}" for n in range(50)]
    arguments = ("resolve", run.write("links.txt", links), *FAST, "--concurrency", 8, "-o", "out.csv")
    with run.start(*arguments, "--site-rate", "slow.org=1", program=("-c", CRAMPED)) as process:
        wait_until(lambda: len(web.urls("https://fast.org")) == 50)
        assert len(web.urls("https://slow.org")) < 100
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (process.returncode, len(run.read("out.csv").splitlines())) == (130, 451)
    assert set(run(*arguments[:-2], program=("-c", CRAMPED)).column("outcome")) == {"ok"}
    assert sum(times - 1 for times in Counter(web.urls()).values()) <= 16  # those under way at the stop


def test_a_crawl_that_is_put_off_misses_nothing(run):
    web = run.serve(
        {"https://a.org/": "200 " + "".join(f"<a href={n}>x</a>" for n in range(200)), "https://a.org/*": PAGE}
    )
    options = ("--warc-file", "w", "--depth", 1, "--concurrency", 4, *FAST)
    rows = run("archive", "https://a.org/", *options, program=("-c", CRAMPED)).rows
    assert len(rows) == len({row["url"] for row in rows}) == len(set(web.urls())) - 1 == 201


def estimate_after(seconds, sites):
    """`sites` has each one's hops at the start, and its answers and new hops a second."""
    time_left, queues = TimeLeft(), {name: Queue(name) for name in sites}
    for now in range(seconds + 1):
        for name, (start, answers, led) in sites.items():
            queue = queues[name]
            queue.answered, queue.led_here = int(now * answers), now * led
            queue.feeder = queues.get("t.co") if led else None
            queue.waiting = start + queue.led_here - queue.answered
        time_left.update(now, queues.values(), 1000 * now, 200_000)
    return time_left.estimate


def test_the_time_left_is_that_of_the_slowest_queue():
    assert estimate_after(100, {"fast.org": (10**5, 500, 0), "slow.org": (30_000, 2, 0)}) == (14_900, "slow.org")
    assert estimate_after(100, {"t.co": (10**5, 100, 0), "slow.org": (0, 10, 30)}) == (2900, "slow.org")
    assert estimate_after(100, {"t.co": (11_000, 100, 0), "slow.org": (0, 10, 30)}) == (230, "slow.org")
    assert estimate_after(100, {"small.org": (205, 2, 0)}) == (100, "")
    assert estimate_after(0, {"a.org": (100, 2, 0)}) == (None, "")
    assert estimate_after(300, {"delayed.org": (100, 1 / 200, 0)}) == (pytest.approx(99 * 300), "delayed.org")
