"""Politeness, as the servers see it."""

import itertools
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest
from conftest import FAST, OPEN, PAGE


def busiest_second(requests):
    times = [request.at for request in requests]
    return max(sum(start <= at < start + 1 for at in times) for start in times)


def to_story(request):
    return f"301 https://paper.org/story/{request.url.rpartition('/')[2]}"


def test_a_destination_behind_a_shortener_is_paced(run):
    web = run.serve({"https://t.co/*": to_story, "https://paper.org/*": PAGE})
    assert set(run.resolve([f"https://t.co/{n}" for n in range(20)], *OPEN).column("outcome")) == {"ok"}
    short, pages = web.asked("https://t.co"), web.asked("https://paper.org")
    assert len([page for page in pages if page.at < pages[0].at + 1]) <= 4  # the slow start
    assert busiest_second(pages) <= 10
    assert short[-1].at < pages[10].at  # the shortener does not wait for it


def test_a_rate_holds_across_a_sites_hosts_and_for_that_site_alone(run):
    web = run.serve({"http://a.slow.org/*": PAGE, "http://b.slow.org/*": PAGE, "http://quick.org/*": PAGE})
    links = [f"http://{host}/{n}" for host in ("a.slow.org", "b.slow.org", "quick.org") for n in range(6)]
    run.resolve(links, *FAST, "--site-rate", "slow.org=5")
    slow = [request for request in web.requests if "slow" in request.url]
    assert slow[-1].at - slow[0].at > 2
    assert web.asked("http://quick.org")[-1].at < slow[6].at


def test_one_address_gets_a_hundred_a_second_from_all_its_sites(run):
    web = run.serve({f"http://site{n}.org/": PAGE for n in range(250)})
    run.resolve(web.routes, *OPEN)
    assert len(web.requests) == 250
    assert web.requests[-1].at - web.requests[0].at > 2.2


def test_connections_to_a_site_are_limited_and_kept_alive(run):
    inside, most, lock = Counter(), [], threading.Lock()

    def slow(_):
        with lock:
            inside["now"] += 1
            most.append(inside["now"])
        time.sleep(0.1)
        with lock:
            inside["now"] -= 1
        return PAGE

    web = run.serve({"https://paper.org/*": slow})
    run.resolve([f"https://paper.org/{n}" for n in range(40)], *FAST)
    assert max(most) == web.connections == 4


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_nothing_is_asked_of_a_site_during_retry_after(run, status, as_date):
    # The server's clock is a year behind, which must not shorten the wait.
    wait = f"{formatdate(1e9 + 2, usegmt=True)}\nDate: {formatdate(1e9, usegmt=True)}" if as_date else "2"
    busy = [PAGE, f"{status} Wait\nRetry-After: {wait}", PAGE]
    web = run.serve({"http://busy.org/*": busy, "http://www.busy.org/*": PAGE})
    links = [f"http://{host}/{n}" for host in ("busy.org", "www.busy.org") for n in range(4)]
    assert set(run.resolve(links, *FAST, "--per-site", 1).column("outcome")) == {"ok"}
    refused = web.asked("http://busy.org")[1].at
    assert min(request.at for request in web.requests if request.at > refused) - refused >= 2


def test_a_long_retry_after_leaves_the_site_for_the_next_run(run):
    web = run.serve({"http://busy.org/*": ["429 Go away\nRetry-After: 3600", PAGE]})
    links = [f"http://busy.org/{n}" for n in range(5)]
    assert set(run.resolve(links, *OPEN, "--per-site", 1).column("outcome")) == {"rate_limited"}
    assert len(web.requests) == 1
    assert set(run.resolve(links, *FAST).column("outcome")) == {"ok"}


def test_a_host_that_hangs_is_given_up_while_others_go_on(run):
    web = run.serve({"http://dead.paper.org/*": "hang", "http://www.paper.org/*": PAGE, "http://other.org/*": PAGE})
    links = [f"http://dead.paper.org/{n}" for n in range(300)]
    links += [f"http://{host}/{n}" for host in ("www.paper.org", "other.org") for n in range(20)]
    for more in (["--no-cache", "--per-site", 100], []):
        web.requests.clear()
        rows = run.resolve(links, *FAST, "--timeout", 1, *more).rows
        assert [row["outcome"] for row in rows] == ["timeout"] * 300 + ["ok"] * 40
        assert len(web.asked("http://dead")) <= 30
        assert sum("not asked" in row["chain"] for row in rows) >= 270
    assert web.asked("http://other")[19].at < web.asked("http://dead")[-1].at


def test_a_few_pages_that_hang_do_not_condemn_their_host(run):
    run.serve({"http://paper.org/slow*": "hang", "http://paper.org/fine*": PAGE})
    links = [f"http://paper.org/{'fine' if n % 4 else 'slow'}{n}" for n in range(1, 61)]
    outcomes = run.resolve(links, *FAST, "--timeout", 1, "--per-site", 8, "--retries", 0).column("outcome")
    assert outcomes == ["ok" if "fine" in link else "timeout" for link in links]


def test_each_hop_is_asked_once(run):
    web = run.serve(
        {
            "https://t.co/*": "301 https://bit.ly/x",
            "https://bit.ly/x": "301 https://paper.org/a",
            "https://paper.org/a": PAGE,
        }
    )
    links = [f"https://t.co/{n % 30}" for n in range(90)] + ["https://paper.org/a#part"]
    assert set(run.resolve(links, *FAST, "--no-cache").column("outcome")) == {"ok"}
    assert Counter(web.urls()).most_common(1)[0][1] == 1


def test_retries_are_bounded_and_spaced(run):
    web = run.serve({"http://flaky.org/a": ["drop", "500 Oops", PAGE], "http://broken.org/a": "500 Oops"})
    assert run.resolve(web.routes, *FAST).column("status") == ["200", "500"]
    tries = web.asked("http://broken.org")
    assert len(tries) == 3
    assert all(later.at - earlier.at >= 0.5 for earlier, later in itertools.pairwise(tries))


def test_one_page_cannot_close_its_site_run_after_run(run):
    run.serve({"http://paper.org/bad": "503 Down\nRetry-After: 3600", "http://paper.org/*": PAGE})
    links = [f"http://paper.org/{name}" for name in ("bad", "a", "b")]
    run.resolve(links, *FAST, "--per-site", 1)
    assert run.resolve(links, *FAST, "--per-site", 1).column("status") == ["503", "200", "200"]
