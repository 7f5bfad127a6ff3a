"""The library, and the main job on every system: nothing here needs a network namespace."""

import copy
import io
import json
import pickle
import signal
import sys
import threading
from collections import Counter
from contextlib import redirect_stdout

import pandas
import polars
import pyarrow
import pytest
from conftest import FAST, PAGE, outside, read_rows

import linktrail
from linktrail import InputError, LinktrailWarning, Outcome, Progress
from linktrail.api.progress import Display
from linktrail.tables import link_results

LOCAL = {"allow_network": "127.0.0.0/8", "rate": 0, "no_cache": True, "proxy": ""}
ID = 1234567890123456789
FORMULA = "=SUM(A1)"
FRAMES = [pandas.DataFrame, polars.DataFrame, pyarrow.table]


def posts(site):
    texts = [f"{FORMULA} {site.url}/go", f"see {site.url}/story", f"{site.url}/gone or https://t.co/cut…", None]
    return {"id": [ID, ID + 1, ID + 2, None], "user": ["ann", "bob", "ann", "cy"], "text": texts}


def written(table):
    with redirect_stdout(io.StringIO()) as text:
        table.write()
    return text.getvalue()


@pytest.mark.parametrize("frame", FRAMES)
def test_a_frame_gives_the_commands_rows(run, site, frame):
    columns = posts(site)
    run.write("posts.csv", [list(columns), *zip(*columns.values(), strict=True)])
    if frame is pandas.DataFrame:
        columns["id"] = pandas.array(columns["id"], dtype="Int64")
    run("report", "posts.csv", "-o", "command", *FAST)
    links = linktrail.read(frame(columns)).extract().resolve(**LOCAL)
    links.report(run.folder / "library")
    for name in ("top_urls.csv", "top_sites.csv", "network.csv"):
        assert run.read(f"library/{name}") == run.read(f"command/{name}")
    ours, theirs = (read_rows(run.read(f"{each}/links.csv")) for each in ("library", "command"))
    assert [row | {"checked_at": ""} for row in ours] == [row | {"checked_at": ""} for row in theirs]
    assert written(links.top(by="domain")) == run("top", "command/links.csv", "--by", "domain").out
    assert links.top().to_pandas().to_dict("records")[0] == {
        "url": f"{site.url}/story",
        "count": 2,
        "users": 2,
        "share": 0.6667,
    }
    for result in (links.to_pandas().to_dict("records"), links.to_polars().to_dicts(), list(links)):
        assert (result[0]["id"], result[0]["text"], result[0]["status"]) == (ID, columns["text"][0], 200)
        assert [row["state"] for row in result] == ["alive", "alive", "rotted", "unchecked"]


def test_a_real_export_gives_the_commands_rows(run):
    path = outside("twarc-csv/brexit.jsonl")
    run.resolve(["mailto:a@example.org"], "--cache", "c.db")
    run("report", path, "-o", "command", "--offline", "--cache", "c.db")
    records = list(map(json.loads, path.read_text("utf-8").splitlines()))
    for source in (path, pandas.DataFrame(records)):
        links = linktrail.read(source).extract().resolve(offline=True, cache=run.folder / "c.db")
        assert written(links) == run.read("command/links.csv")
        assert written(links.top("domain", top=0, details=True)) == run.read("command/top_sites.csv")
        assert len(links.report(run.folder / "library")) == len(links) == 44


def test_a_table_accounts_for_every_row_and_shows_text_as_text(site):
    table = linktrail.read(polars.DataFrame(posts(site) | {"note": ["<script>\x1b"] * 4}))
    counts = table.extract().resolve(**LOCAL).top()
    assert [step.counts for step in counts.summary.steps] == [
        {"with links": 3, "without": 1},
        {"ok": 2, "http_error": 1, "truncated": 1},
        {"counted": 3, "not whole web URLs": 1},
    ]
    assert (len(table), table.columns, counts.columns) == (
        4,
        ["id", "user", "text", "note"],
        ["url", "count", "users", "share"],
    )
    assert "&lt;script&gt;\ufffd" in table._repr_html_()
    assert "\x1b" not in repr(table)


def test_clean_archive_and_bookmarks_are_steps(site, tmp_path):
    links = linktrail.read(pandas.Series([f"{site.url}/go?utm_source=x", f"{site.url}/go", "none"], name="link"))
    assert [(row["clean_url"], row["shortened"]) for row in links.clean()] == [(f"{site.url}/go", False)] * 2 + [
        ("", None)
    ]
    options = {name: value for name, value in LOCAL.items() if name != "no_cache"}
    assert [row["status"] for row in links.archive(tmp_path / "web", **options)] == [404, 200, None]
    assert links.bookmarks(tmp_path / "b.html", **LOCAL).summary.counts["bookmarks"] == 1
    assert "A story" in (tmp_path / "b.html").read_text("utf-8")


@pytest.mark.parametrize(
    "call",
    [
        lambda: linktrail.find_links(pandas.Series(["https://a.example/"])),
        lambda: linktrail.find_links(b"https://a.example/"),
        lambda: linktrail.clean(polars.Series(["https://a.example/"])),
        lambda: linktrail.resolve(pandas.DataFrame({"url": ["https://a.example/"]})),
        lambda: linktrail.resolve(pyarrow.table({"url": ["https://a.example/"]})),
        lambda: linktrail.resolve(linktrail.read([])),
        lambda: linktrail.resolve([7]),
        lambda: linktrail.iter_resolve("https://a.example/"),
        lambda: linktrail.expand(["https://a.example/"]),
        lambda: linktrail.resolve([], timeout=None),
        lambda: linktrail.read({"url": []}),
        lambda: linktrail.read([]).top(bye="domain"),
    ],
)
def test_a_wrong_type_is_a_type_error_in_our_words(call):
    with pytest.raises(TypeError, match=r"takes|unexpected keyword argument 'bye'"):
        call()


@pytest.mark.parametrize("empty", [None, float("nan"), pandas.NA])
def test_an_empty_cell_is_no_error(empty):
    assert (linktrail.find_links(empty), linktrail.clean(empty).clean_url) == ([], "")
    assert linktrail.resolve([empty], **LOCAL)[0].outcome == "invalid_url"


def test_errors_name_keywords_and_lost_lines_warn(tmp_path):
    with pytest.raises(InputError, match="`per_site` takes a whole number"):
        linktrail.resolve([], per_site=0)
    (tmp_path / "a.jsonl").write_text('{"text": "https://a.example/"}\n{"text": \n{"text": "b"}\n')
    with pytest.warns(LinktrailWarning, match="1 line could not be read") as caught:
        linktrail.read(tmp_path / "a.jsonl").extract()
    assert caught[0].filename == __file__


def test_results_come_while_others_wait_and_closing_stops_the_run(site):
    site.routes[f"{site.url}/slow"] = "hang"
    results = linktrail.iter_resolve([f"{site.url}/slow", *[f"{site.url}/story"] * 2], timeout=1000, **LOCAL)
    assert [next(results).title, next(results).title] == ["A story"] * 2
    results.close()
    assert "linktrail" not in [thread.name for thread in threading.enumerate()]


def test_signal_handlers_are_left_alone(site):
    def handlers():
        return signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)

    seen = set()
    linktrail.resolve([f"{site.url}/go"], progress=lambda _: seen.add(handlers()), **LOCAL)
    assert seen == {handlers()}


def test_pages_are_printed_where_stdout_takes_only_text(site):
    with redirect_stdout(io.StringIO()) as text:
        linktrail.print_pages(site.url, ["/story"], allow_network="127.0.0.0/8", proxy="")
    assert text.getvalue() == "<title>A story</title>\n"


def test_search_counts_survive_a_pickle_and_a_copy(tmp_path):
    line = '1.2.3.4 - - [01/Mar/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 1 "https://www.bing.com/search?q=flood" "M"\n'
    (tmp_path / "log").write_text(line)
    counts = linktrail.count_searches(tmp_path / "log")
    for other in (pickle.loads(pickle.dumps(counts)), copy.deepcopy(counts), counts.copy()):
        assert (other, other.records, other.engines) == ({"flood": 1}, 1, {"Bing": 1})


def test_a_changed_rules_file_is_read_again(tmp_path):
    for name in ("first", "the_second"):
        (tmp_path / "r.toml").write_text(f'[[trackers]]\nhosts = ["*"]\nnames = ["{name}"]\n')
        assert linktrail.clean(f"https://a.example/?{name}=1", rules=tmp_path / "r.toml").query == ""


def test_a_csv_may_grow_during_the_run(run, site):
    def collect(_):
        with (run.folder / "links.csv").open("a") as file:
            file.write(f"2,{site.url}/later\n")
        return PAGE

    site.routes[f"{site.url}/a"] = collect
    assert run("resolve", run.write("links.csv", f"id,url\n1,{site.url}/a\n"), *FAST).column("id") == ["1"]


def test_a_report_resolves_what_is_new_in_each_file(run, site):
    run("report", run.write("first.csv", f"user,text\nann,see {site.url}/go\n"), "-o", "old", *FAST)
    run.write("old/links.csv", run.read("old/links.csv") + f",{site.url}/added,dee" + "," * 15 + "\n")
    run.write("new.csv", f"link,user\n{site.url}/gone,bob\n")
    run.write("posts.csv", f"user,text\ncy,see {site.url}/story\n")
    site.requests.clear()
    run("report", "new.csv", "old/links.csv", "posts.csv", "-o", "all", *FAST, "--no-cache")
    rows = read_rows(run.read("all/links.csv"))
    assert [(row["user"], row["status"]) for row in rows] == [
        ("ann", "200"),
        ("bob", "404"),
        ("dee", "404"),
        ("cy", "200"),
    ]
    assert sorted(site.urls()) == [f"{site.url}/{path}" for path in ("added", "gone", "story")]
    assert read_rows(run.read("all/top_urls.csv"))[0]["count"] == "2"


@pytest.mark.parametrize("text", ["@bob thanks friend(s)", "=1+1", "'=quoted", "'tis"])
def test_the_spreadsheet_guard_comes_off_again(run, text):
    text += " https://a.example/"
    links = run("extract", run.write("posts.jsonl", json.dumps({"text": text}))).out
    assert json.loads(run("clean", "-", "--format", "jsonl", stdin=links).out)["text"] == text


def test_results_that_spill_to_disk_come_back_whole(site, monkeypatch):
    urls = [f"{site.url}/{'go' if n % 3 else n}" for n in range(40)]
    monkeypatch.setattr(link_results, "_IN_MEMORY", 1000)
    links = linktrail.read(urls).resolve(**LOCAL)
    assert [(row["url"], row["status"]) for row in links] == [(url, 200 if "go" in url else 404) for url in urls]
    assert next(iter(links.top()))["count"] == 26


class Terminal(io.StringIO):
    def isatty(self):
        return True


Notebook = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})


@pytest.mark.parametrize(("stream", "mark"), [(Terminal, "\x1b["), (Notebook, "\r"), (io.StringIO, "\n")])
def test_progress_is_shown_in_a_terminal_a_notebook_and_a_log(monkeypatch, stream, mark):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream())
    display = Display(iter([0, 0, 40, 41]).__next__)
    display(Progress(1000))
    assert sys.stderr.getvalue() == ""
    display(
        Progress(
            1000,
            Counter({Outcome.OK: 400}),
            notice="Waiting",
            shares=5000,
            shares_done=4000,
            seconds_left=60,
            slowest_site="a.org",
        )
    )
    display(Progress(1000, ended=True))
    for part in (
        "400 of 1,000 links (80.0% of shares)",
        "10.0 a second, 0:01:00 left for a.org",
        "400 ok",
        "Waiting",
        mark,
    ):
        assert part in sys.stderr.getvalue()
