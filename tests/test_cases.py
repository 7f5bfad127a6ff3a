"""The files in cases/, through the real command."""

import pytest
from conftest import FAST, cases


def by_case(run, command, column, values, *options):
    rows = run(command, run.write("in.csv", [(column, "case"), *((v, n) for n, v in enumerate(values))]), *options).rows
    return [[row for row in rows if row["case"] == str(n)] for n in range(len(values))]


def picked(found, wanted):
    return [
        [{name: row[name] for name in case["want"]} for row in rows] for rows, case in zip(found, wanted, strict=True)
    ]


def filled(answer):
    return answer.replace("{filler}", "x" * 100_000) if isinstance(answer, str) else answer


def in_files(kind, *files):
    return [case for file in files for case in cases(file, kind)]


def test_links(run):
    wanted = in_files("links", "links", "posts")
    found = by_case(run, "extract", "text", [case["text"] for case in wanted])
    assert [[row["url"] for row in rows] for rows in found] == [case["want"] for case in wanted]


@pytest.mark.parametrize("case", in_files("file", "files", "posts"), ids=lambda case: case["name"])
def test_files(run, case):
    within = {f"{case['name']}/{name}": content for name, content in case.get("files", {}).items()}
    for name, content in ((within or {case["name"]: case["content"]}) | case.get("beside", {})).items():
        run.write(name, content.replace("{filler}", "word " * 1_000_000).encode(case.get("encoding", "utf-8")))
    result = run(case.get("command", "extract"), case["name"], *case.get("options", []))
    assert result.column(case.get("column", "url")) == case["want"]


def test_clean(run):
    wanted = in_files("clean", "clean", "merges")
    found = by_case(run, "clean", "url", [case["url"] for case in wanted])
    assert picked(found, wanted) == [[case["want"]] for case in wanted]


def test_keys(run):
    wanted = in_files("keys", "clean", "merges")
    rows = run("clean", run.write("in.txt", [url for case in wanted for url in case["urls"]])).rows
    key = {row["url"]: row["url_key"] for row in rows}
    assert all(key.values())
    assert [len({key[url] for url in case["urls"]}) for case in wanted] == [case["pages"] for case in wanted]


@pytest.mark.parametrize("file", ["redirects", "walls", "rot"])
def test_chains_cold_warm_and_offline(run, file):
    wanted = cases(file, "resolve")
    web = run.serve({url: filled(answer) for case in wanted for url, answer in case.get("web", {}).items()})
    links = [case["url"] for case in wanted]
    cold, warm, offline = (
        by_case(run, "resolve", "url", links, *FAST, "--timeout", 2, "--retries", 1, *more)
        for more in ([], [], ["--offline"])
    )
    assert picked(cold, wanted) == picked(warm, wanted) == [[case["want"]] for case in wanted]
    assert offline == warm
    assert not set(web.urls()) & {url for case in wanted for url in case.get("never", [])}


@pytest.mark.parametrize("case", cases("crawls", "crawl"), ids=lambda case: case["name"])
def test_crawls(run, case):
    web = run.serve(case["web"])
    for _ in range(case.get("runs", 1)):
        rows = run("archive", case["url"], "--warc-file", "web", *FAST, *case.get("options", [])).rows
    assert {row["longurl"] for row in rows if (row["outcome"], row["status"]) == ("ok", "200")} >= set(case["stored"])
    assert not set(web.urls()) & set(case.get("never", []))
    assert len(rows) <= case.get("at_most", len(rows))


def test_searches(run):
    wanted = in_files("search", "searches", "merges")
    line = '192.0.2.1 - - [01/Feb/2024:10:00:00 +0000] "GET /{} HTTP/1.1" 200 9 "{}" "Mozilla/5.0"'
    rows = run(
        "searches", run.write("a.log", [line.format(n, case["referrer"]) for n, case in enumerate(wanted)]), "--rows"
    ).rows
    found = [[row for row in rows if row["page"] == f"/{n}"] for n in range(len(wanted))]
    assert picked(found, wanted) == [[case["want"]] if case["want"] else [] for case in wanted]
