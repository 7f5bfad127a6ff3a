"""`archive --cluster`, on a real Dask scheduler and two worker processes."""

import itertools
import json
import subprocess

import pytest
from conftest import FAST, OPEN, PAGE, read_rows, wait_until
from test_archive import archive, assert_valid, stored

ROUTES = {
    "https://bit.ly/*": lambda request: f"301 https://paper.org/{request.url[15:]}",
    "https://paper.org/robots.txt": "raw:HTTP/1.1 200 OK\r\n\r\nUser-agent: *\nDisallow: /private\n",
    "https://paper.org/gone": "404 Gone",
    **{f"https://{host}.org/*": PAGE for host in ("paper", "a", "b", "c")},
}


@pytest.fixture
def cluster(run):
    web = run.serve(ROUTES)
    quiet = {"program": ("-m", "dask"), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = (
        "--host",
        web.address,
        "--no-dashboard",
        "--dashboard-address",
        f"{web.address}:0",
        "--scheduler-file",
        "dask.json",
    )
    processes = [run.start("scheduler", *local, **quiet)]
    processes += [run.start("worker", *local, "--no-nanny", "--nthreads", 1, **quiet) for _ in range(2)]
    try:
        source = "from distributed import Client\nClient(scheduler_file='dask.json').wait_for_workers(2, 90)"
        run.python(source)
        yield json.loads(run.read("dask.json"))["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def facts(rows):
    return [{name: row[name] for name in row if not name.startswith("warc")} for row in rows]


def test_the_rows_the_pace_and_the_guard_are_those_of_one_process(run, cluster):
    links = [f"https://{host}/{n}" for host in ("paper.org", "a.org", "b.org") for n in range(8)]
    links += [f"https://bit.ly/x{n}" for n in range(8)] + [
        "https://paper.org/gone",
        "https://bit.ly/private",
        "http://localhost/",
    ]
    options = ("--allow-network", run.web.address, "--rate", 8)
    rows = archive(run, links, *options, "--cluster", cluster[0]).rows
    assert min(b.at - a.at for a, b in itertools.pairwise(run.web.asked("https://paper.org")[1:])) > 0.06
    assert run.web.asked("https://paper.org")[-1].at - run.web.asked("https://paper.org")[0].at > 16 / 8
    assert [row["outcome"] for row in rows[-3:]] == ["http_error", "robots_denied", "blocked"]
    assert facts(rows) == facts(run("archive", "links.txt", "--warc-file", "alone/web", *options).rows)
    assert_valid(run)
    assert archive(run, links[:32], *FAST, "--cluster", cluster[0]).column("outcome") == ["already_archived"] * 32


def test_nothing_is_lost_when_a_worker_is_killed(run, cluster):
    address, workers = cluster
    links = [f"https://{host}.org/{n}" for host in "abc" for n in range(40)]
    arguments = (run.write("links.txt", links), "--warc-file", "out/web", *OPEN, "--rate", 20, "--cluster", address)
    with run.start("archive", *arguments) as process:
        wait_until(lambda: len(run.web.requests) > 30)
        workers[0].kill()
        out, err = process.communicate()
    assert ([row["outcome"] for row in read_rows(out.decode())], process.returncode) == (["ok"] * 120, 0), err
    assert set(stored(run)) == set(links)
    assert len(stored(run)) > len(links)  # so the worker did die in the middle of a batch
    assert_valid(run)


def test_without_dask_the_option_says_how_to_get_it(run):
    run.write("distributed.py", "raise ImportError")
    assert "[cluster]" in archive(run, ["http://localhost/"], "--cluster", "localhost:8786", code=2).err
