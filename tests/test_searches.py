import gzip
import json

import pytest
from conftest import outside
from hypothesis import given
from hypothesis import strategies as st

from linktrail import count_searches
from linktrail.files import Stretch
from linktrail.searches.blocks import Block
from linktrail.searches.counting import BlockCounter
from linktrail.searches.formats import JsonLines, from_log_format
from linktrail.settings import SearchSettings

GOOGLE = "https://www.google.com/search?q="
FROM, AGENT, STAMP = GOOGLE + "d%C3%ADa+uno", "Mozilla/5.0", "[01/Feb/2024:10:00:00 +0000]"


def line(referrer=FROM, page="/a", status=200, agent=AGENT, stamp=STAMP):
    return f'192.0.2.1 - - {stamp} "GET {page} HTTP/1.1" {status} 9 "{referrer}" "{agent}"'


W3C = "#Fields: date time cs-method cs-uri-stem cs(User-Agent) cs(Referer) sc-status"
TIME = "2024-02-01T10:00:00+00:00"
LOGS = {
    "combined": [line() + "\r"],
    "virtual host, and more": [f'example.org:443 {line()} "-" 0.002'],
    "escaped quote": [line(agent='a \\"b\\"')],
    "s3": [
        f'owner bucket {STAMP} 192.0.2.1 - ID WEBSITE.GET.OBJECT a "GET /a HTTP/1.1" 200 - 9 9 1 1 "{FROM}" "{AGENT}" -'
    ],
    "iis": [
        "#Fields: date time cs(Referer) cs-uri-stem",
        "2024-02-01 09:00:00 - /b",
        W3C,
        f"2024-02-01 10:00:00 GET /a {AGENT} {FROM} 200",
    ],
    "cloudfront": [
        f"{W3C} x-edge-location",
        f"2024-02-01\t10:00:00\tGET\t/a\t{AGENT}\t{FROM.replace('%', '%25')}\t200\tFRA2",
    ],
    "nginx": [
        json.dumps({"time_local": STAMP[1:-1], "request": "GET /a HTTP/1.1", "status": "200", "http_referer": FROM})
    ],
    "caddy": [
        json.dumps({"ts": 1706781600.5, "status": 200, "request": {"uri": "/a", "headers": {"Referer": [FROM]}}})
    ],
    "traefik": [json.dumps({"StartUTC": "2024-02-01T10:00:00.1Z", "RequestPath": "/a", "request_Referer": FROM})],
}


@pytest.mark.parametrize("name", LOGS)
def test_formats_are_recognised(run, name):
    assert run("searches", run.write("a.log", LOGS[name]), "--rows").out.splitlines()[1:] == [
        f"{TIME},/a,Google,día uno,UNDECLARED_UTF-8_DETECTED"
    ]


def test_lines_with_odd_quotes_do_not_shift_the_others(run):
    lines = [line(), line(agent='a \\"b'), line()[:-1], line(GOOGLE + "last")]
    result = run("searches", run.write("a.log", lines))
    assert (result.out, "line 3" in result.err) == ("search,count\ndía uno,2\nlast,1\n", True)


def test_a_log_format_string(run):
    log = run.write("a.log", [f"{STAMP}|/a?x=1|200|{FROM}"])
    assert "--log-format" in run("searches", log, code=2).err
    assert run("searches", log, "--log-format", "%t|%U%q|%>s|%{Referer}i").out == "search,count\ndía uno,1\n"


def test_the_report_from_a_nine_field_log(run):
    searches = [
        "amazon+espa%%C3%%B1ol&ie=utf-8",
        "Amazon+espanol",
        "amazon++ESPA%%D1OL&ie=ISO-8859-1",
        "d%%C3%%ADa",
        "amazon",
    ]
    hits = [("/a.html", GOOGLE + search) for search in searches] + [("/a.gif", FROM), ("/a.html", "-")]
    log = run.write("a.log", [f"host\t-\t-\t{STAMP}\t{file}\t200\t512\t{referrer}\t{AGENT}" for file, referrer in hits])
    assert (
        run("searches", log, "--format", "table").out
        == """\
Records:         7
Google:          5
Unique:          3
Charsets:        4

Charsets by frequency...
  1.      [2] UNDECLARED
  2.      [1] ISO-8859-1
  3.      [1] UNDECLARED_UTF-8_DETECTED
  4.      [1] UTF-8

Top 3 searches by frequency...
  1.      [3] amazon español
  2.      [1] amazon
  3.      [1] día
"""
    )


def test_only_page_views_count_and_bad_lines_are_named(run):
    lines = [
        line(),
        line(page="/a.PNG?v=1"),
        line(status=404),
        "cut off",
        line(agent="Googlebot/2.1"),
        line(status=304),
    ]
    files = [run.write("a.log", lines), run.write("a.log.1.gz", gzip.compress(line().encode()))]
    result = run("searches", *files)
    assert (result.column("count"), "a.log: 1 line could not be read" in result.err, "line 4" in result.err) == (
        ["3"],
        True,
        True,
    )
    assert run("searches", *files, "--all-hits").column("count") == ["6"]


def test_a_recent_log(run):
    lines = [line("https://www.google.de/")] * 3 + [
        line(),
        line("https://chatgpt.com/"),
        line("-", "/a?utm_source=chatgpt.com"),
    ]
    lines += [line("-", "/find?q=%EF%EE%E3%EE%E4%E0"), line("https://mine.org/find?q=%EF%EE%E3%EE%E4%E0")]
    log = run.write("a.log", lines)
    assert run("searches", log, "--by", "engine").out.split()[1:] == [
        "Google,4,3,0.7500,engine",
        "ChatGPT,2,,,assistant",
    ]
    assert run("searches", "--charset", "windows-1251", "--site-search", log).column("search") == ["día uno", "погода"]


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({}, {"año": 1, "ano": 1, "colour": 1, "cat": 1}),
        ({"fold_accents": True, "engine": "google"}, {"ano": 2, "cat": 1}),
        ({"until": "2024-01"}, {"año": 1}),
        ({"since": "2024-02-01", "until": "2024-02-01", "by": "page"}, {"/a": 2, "/b": 1}),
        ({"rules": "mine.toml", "engine": "Bing"}, {"color": 1}),
    ],
)
def test_the_library(run, monkeypatch, options, counts):
    monkeypatch.chdir(run.folder)
    run.write("mine.toml", '[spellings]\ncolour = "color"')
    nested = "http://images.google.fr/imgres?imgurl=x&prev=/images%3Fq%3Dcat%26hl%3Dfr"
    lines = [
        line(GOOGLE + "a%F1o&ie=zlib", stamp="[31/Jan/2024:23:59:59 -0500]"),
        line(GOOGLE + "ano"),
        line("https://bing.com/?q=colour", "/b"),
    ]
    assert count_searches(run.write("a.log", [*lines, line(nested)]), **options) == counts


def test_a_big_log_gives_the_same_in_several_processes(run):
    lines = [line(f"{GOOGLE}s{n % 7}&pad={'x' * 400}") for n in range(70_000)]
    result = run("searches", run.write("a.log", [*lines, "bad"]))
    assert (result.column("count"), "line 70001" in result.err) == (["10000"] * 7, True)


@given(
    st.lists(
        st.sampled_from([*'"\\%&=?#\n +', "%u", "D8", "\\x", "&ie=", "utf-16", "idna", "é", "{", "}", line()]),
        max_size=12,
    )
)
def test_no_line_raises_and_each_is_accounted_for(pieces):
    text = "".join(pieces)
    count = BlockCounter(SearchSettings(site_search=True))
    for form in (from_log_format("combined", ""), JsonLines()):
        data = f"{line(GOOGLE + text, '/?q=' + text)}\n{text}\n".encode()
        tally = count(Block("", form, Stretch(data)))
        filled = [each for each in data.split(b"\n") if each.strip() and not each.strip().startswith(b"#")]
        assert tally.records + len(tally.unread) == len(filled)


def test_public_logs_are_read_or_said_to_have_no_referrers(run):
    for path in outside("log-formats").iterdir():
        bare = path.name in ("alb.log", "common_vhost.log")
        err = run("searches", path, code=2 if bare else 0).err
        assert "has no referrer field" in err if bare else "from elsewhere" in err and "unreadable" not in err, (
            path.name
        )
