import signal
import sqlite3
import time
from contextlib import closing

import pytest
from conftest import FAST, OPEN, PAGE, read_rows, wait_until

STORY = {"https://bit.ly/a": "301 https://paper.org/a", "https://paper.org/a": "200 <title>=1+1</title>"}


def test_a_second_run_asks_only_what_failed(run):
    web = run.serve(STORY | {"https://paper.org/gone": "404 Gone", "https://paper.org/flaky": ["500 Oops", PAGE]})
    first = run.resolve(web.routes, *FAST, "--retries", 0).rows
    web.requests.clear()
    second = run.resolve(web.routes, *FAST).rows
    assert web.urls() == ["https://paper.org/flaky"]
    assert (second[:3], second[3]["outcome"]) == (first[:3], "ok")


def test_pages_expire_but_a_shorteners_redirect_does_not(run):
    web = run.serve(dict(STORY))
    for options, asked in (
        (["--max-age", 0], list(STORY)),
        (["--max-age", 0], ["https://paper.org/a"]),
        (["--refresh"], list(STORY)),
    ):
        web.requests.clear()
        run.resolve(["https://bit.ly/a"], *FAST, *options)
        assert web.urls() == asked


@pytest.mark.parametrize(
    "death", ["404 Unknown", "500 Oops", "drop", "200 <title>For sale</title>", "302 /", "no name"]
)
def test_a_shortener_that_has_died_does_not_erase_what_was_known(run, death):
    web = run.serve(dict(STORY))
    run.resolve(["https://bit.ly/a"], *FAST)
    web.routes["https://bit.ly/a"] = death
    if death == "no name":
        web.name_hosts(["paper.org"])
    for options in (["--refresh", "--retries", 0], [], ["--offline"]):
        [row] = run.resolve(["https://bit.ly/a"], *FAST, *options).rows
        assert (row["longurl"], row["outcome"]) == ("https://paper.org/a", "ok")


def test_other_headers_get_answers_of_their_own(run):
    run.serve({"http://paper.org/a": lambda request: PAGE if "Mine" in request.headers["user-agent"] else "403 No"})
    runs = [
        run.resolve(["http://paper.org/a"], *FAST, *more).column("status")
        for more in ([], ["--user-agent", "Mine"], [])
    ]
    assert runs == [["403"], ["200"], ["403"]]


def start_long_run(run, count=200):
    web = run.serve({"https://paper.org/*": PAGE})
    run.write("links.txt", [f"https://paper.org/{n}" for n in range(count)])
    process = run.start("resolve", "links.txt", *OPEN, "--rate", 25, "-o", "out.csv")
    wait_until(lambda: len(web.requests) >= 75)
    return web, process


def test_after_kill_9_only_the_last_moments_are_asked_again(run):
    web, process = start_long_run(run)
    process.kill()
    killed = time.monotonic()
    process.communicate()
    settled = {request.url for request in web.requests if request.at < killed - 1.5}
    web.requests.clear()
    assert not (run.folder / "out.csv").exists()
    assert set(run("resolve", "links.txt", *FAST).column("outcome")) == {"ok"}
    assert settled
    assert not settled & set(web.urls())


def test_ctrl_c_writes_every_row_and_the_same_command_finishes(run):
    web, process = start_long_run(run)
    process.send_signal(signal.SIGINT)
    assert b"same command again" in process.communicate()[1]
    assert process.returncode == 130
    rows = read_rows(run.read("out.csv"))
    assert (len(rows), {row["outcome"] for row in rows}) == (200, {"ok", "not_checked"})
    web.requests.clear()
    assert set(run("resolve", "links.txt", *FAST).column("outcome")) == {"ok"}
    assert set(web.urls()) == {row["url"] for row in rows if row["outcome"] == "not_checked"}


def test_runs_at_once_share_a_new_cache(run):
    run.serve({"https://paper.org/*": PAGE})
    files = [run.write(f"{name}.txt", [f"https://paper.org/{name}{n}" for n in range(100)]) for name in "abc"]
    processes = [run.start("resolve", file, *OPEN, "--rate", 100) for file in files]
    assert [(process.communicate()[0].count(b",ok,"), process.returncode) for process in processes] == [(100, 0)] * 3
    assert {row["name"]: row["value"] for row in run("cache", "stats").rows}["pages"] == "300"


@pytest.mark.parametrize("name", ["shared.csv", "shared.jsonl.gz"])
def test_an_export_has_only_these_chains_and_repeats_the_rows_elsewhere(run, name):
    run.serve(STORY | {"https://private.org/": PAGE})
    run.resolve(["https://private.org/"], *FAST)
    rows = run.resolve(["https://bit.ly/a"], *FAST).rows
    run("cache", "export", "links.txt", "-o", name)
    assert "new" in run("cache", "import", name, "--cache", "theirs.db").err
    assert "already known" in run("cache", "import", name).err
    theirs = run.resolve(["https://bit.ly/a", "https://private.org/"], "--offline", "--cache", "theirs.db").rows
    assert (theirs[:1], theirs[1]["outcome"]) == (rows, "not_checked")


def test_a_faulty_import_adds_nothing(run):
    run.serve(dict(STORY))
    run.resolve(["https://bit.ly/a"], *FAST)
    run.write("bad.csv", run("cache", "export", "--all").out.replace("GET,200", "GET,soon"))
    assert "Row 2" in run("cache", "import", "bad.csv", "--cache", "new.db", code=2).err
    assert run("cache", "export", "--all", "--cache", "new.db").rows == []


def test_pruning_spares_redirects_to_other_sites(run):
    run.serve(dict(STORY))
    run.resolve(["https://bit.ly/a"], *FAST)
    run("cache", "prune")
    assert run("cache", "export", "--all").column("url") == list(STORY)
    run("cache", "prune", "--max-age", 0)
    assert run("cache", "export", "--all").column("url") == ["https://bit.ly/a"]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "newer linktrail"),
        ("PRAGMA application_id = 1", "not a linktrail cache"),
        ("", "damaged"),
    ],
)
def test_a_cache_that_cannot_be_used_is_named_and_left_alone(run, statement, message):
    run.resolve(["mailto:a@example.org"], "--cache", "c.db")
    with closing(sqlite3.connect(run.folder / "c.db")) as db:
        db.execute(statement)
    if not statement:
        run.write("c.db", "url\n" * 500)
    before = (run.folder / "c.db").read_bytes()
    assert message in run.resolve(["mailto:a@example.org"], "--cache", "c.db", code=2).err
    assert (run.folder / "c.db").read_bytes() == before


def test_a_failure_does_not_bring_back_a_redirect_that_has_ended(run):
    run.serve({"https://paper.org/a": ["302 https://other.org/", PAGE, "500 Oops"], "https://other.org/": PAGE})
    runs = [run.resolve(["https://paper.org/a"], *FAST, "--refresh", "--retries", 0).rows[0] for _ in range(3)]
    assert (runs[2]["longurl"], runs[2]["status"]) == ("https://paper.org/a", "500")


def test_a_page_that_was_cut_within_its_head_is_asked_again(run):
    cut = "raw:HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<title>Moved</title><me"
    run.serve({"http://a.org/a": [cut, "200 <meta http-equiv=refresh content='0;b'>"], "http://a.org/b": PAGE})
    assert [run.resolve(["http://a.org/a"], *FAST).column("longurl")[0][-1] for _ in range(2)] == ["a", "b"]
