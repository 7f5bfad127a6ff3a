"""In-page redirects, walls and titles, beyond the files of cases."""

import pytest
from conftest import FAST, PAGE

from linktrail.net.messages import Response
from linktrail.pages.facts import read_facts
from linktrail.urls.parse import parse

TO = "https://paper.org/b"
ARTICLE = "<h1>A headline</h1>" + "<p>A paragraph of its own, with a good many words in it.</p>" * 9


def answer_to(body, content_type="text/html", shortener=False):
    head = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode()
    body = body if isinstance(body, bytes) else body.encode()
    return read_facts(parse("https://here.org/a"), "GET", Response(200, head, head.lower()), body, 0, shortener)


@pytest.mark.parametrize(
    ("body", "redirect_target"),
    [
        (f'<meta http-equiv=refresh content="0; {TO}">{ARTICLE}', TO),
        (f'<meta http-equiv=refresh content="5;url={TO}"><p>We have moved.', TO),
        (f'<meta http-equiv=refresh content="20;url={TO}">{ARTICLE}', ""),
        ('<base href="https://paper.org/"><meta http-equiv=refresh content="0;url=b">', TO),
        ('<meta http-equiv=refresh content="0">', ""),
        (f'<!-- <meta http-equiv=refresh content="0;url={TO}"> -->', ""),
        ('<noscript><meta http-equiv=refresh content="0;url=/nojs"></noscript>', ""),
        (f'<script>window.opener = null; window.location.href = "{TO}";</script>', TO),
        (f"<script>var to = '{TO}';\nsetTimeout(function () {{ location.replace(to) }}, 9)</script>", TO),
        (f'<script>location = "{TO}"</script>{ARTICLE}', ""),
        (f'<script>if (screen.width < 600) location = "{TO}"</script>', ""),
        (f'<script>if (old)\nlocation = "{TO}"</script>', ""),
        (f'<script>old && location.replace("{TO}")</script>', ""),
        (f'<script>// location = "{TO}"</script>', ""),
        (f'<script>location = "{TO}" + location.search</script>', ""),
        (f'<a href="{TO}">{TO}</a>', ""),
    ],
    ids=range(16),
)
def test_what_is_a_redirect(body, redirect_target):
    assert answer_to(body).redirect_target == redirect_target


def test_a_shorteners_page_leads_on_only_by_one_clear_way_out():
    assert (
        answer_to(
            f'<a href="https://ads.org/">Buy</a><a id="redirect-url" href="{TO}">Go</a>', shortener=True
        ).redirect_target
        == TO
    )
    assert not answer_to('<a href="https://ads.org/">Buy this domain</a>', shortener=True).redirect_target


@pytest.mark.parametrize(
    ("body", "content_type", "title"),
    [
        ("<title>Новости</title>".encode("cp1251"), "text/html; charset=windows-1251", "Новости"),
        (
            '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS"><title>東京</title>'.encode("sjis"),
            "text/html",
            "東京",
        ),
        ("\ufeff<title>Día</title>", "text/html; charset=iso-8859-1", "Día"),
        ("<title>Día</title>".encode("utf-16"), "text/html", "Día"),
        ("<title>Día</title>", "text/html; charset=zlib", "Día"),
        (
            '<script>"<title>no</title>"</script><body><svg><title>icon</title></svg><title>Yes</title>',
            "text/html",
            "Yes",
        ),
        ("<title>no</title>", "application/pdf", ""),
    ],
    ids=range(7),
)
def test_titles(body, content_type, title):
    assert answer_to(body, content_type).title == title


def test_walls(run):
    chains = {
        "https://a.org/post/1 https://sso.firm.org/authorize?back=https%3A%2F%2Fa.org%2Fpost%2F1"
        " https://sso.firm.org/u/login": (
            "walled",
            0,
        ),
        "https://b.org/post/1 https://b.org/login": ("walled", 0),
        "https://c.org/old https://c.org/news/how-to-login-safely": ("ok", 1),
        "https://bit.ly/d https://d.org/login": ("ok", 1),
        "http://e.org/login https://e.org/login": ("ok", 1),
        "https://bit.ly/f https://f.org/story https://guce.yahoo.com/consent?x=1 https://consent.yahoo.com/v2?id=1": (
            "walled",
            1,
        ),
        "https://g.org/story https://idp.g.org/authorize?to=/story https://g.org/story?code=1": ("ok", 2),
    }
    routes = {
        url: f"302 {redirect_target}" if redirect_target else PAGE
        for chain in chains
        for url, redirect_target in zip(chain.split(), [*chain.split()[1:], ""], strict=True)
    }
    run.serve(
        routes | {"https://h.org/a": '200 <title>Just a moment...</title><meta http-equiv=refresh content="0;/x">'}
    )
    rows = run.resolve([*(chain.split()[0] for chain in chains), "https://h.org/a"], *FAST).rows
    wanted = [(outcome, chain.split()[at]) for chain, (outcome, at) in chains.items()]
    assert [(row["outcome"], row["longurl"]) for row in rows] == [*wanted, ("walled", "https://h.org/a")]
    assert {row["title"] for row in rows if row["outcome"] == "walled"} == {""}


def test_head_falls_back_to_get_and_never_stands_in_for_it(run):
    web = run.serve(
        {"https://a.org/": PAGE, "https://b.org/": lambda request: "405 No" if request.method == "HEAD" else PAGE}
    )
    assert run.resolve(web.routes, *FAST, "--head").column("status") == ["200", "200"]
    assert run.resolve(web.routes, *FAST).column("title") == ["A page", "A page"]
    assert [[request.method for request in web.asked(url)] for url in web.routes] == [["HEAD", "GET"]] * 2


def test_only_shortened_asks_no_destination(run):
    web = run.serve({"https://t.co/a": "301 https://bit.ly/a", "https://bit.ly/a": f"301 {TO}", TO: PAGE})
    [row] = run.resolve(["https://t.co/a"], *FAST, "--only-shortened").rows
    assert (row["longurl"], row["outcome"], row["hops"], web.asked(TO)) == (TO, "not_checked", "2", [])
