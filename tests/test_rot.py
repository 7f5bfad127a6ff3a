"""Is it still there? Each rule has pages that it must catch, and pages that merely look like those."""

import itertools

import pytest
from conftest import FAST, PAGE, read_rows
from hypothesis import given
from hypothesis import strategies as st
from scripted_web import render

from linktrail.fetch.handler import read_response
from linktrail.net.messages import Response
from linktrail.redirects.chain import NOT_CHECKED, RedirectPolicy
from linktrail.redirects.identity import made_up_sibling
from linktrail.redirects.resolve import resolve
from linktrail.urls.parse import parse
from linktrail.urls.rules import load_rules

STORY = "https://www.valley-times.com/2012/05/river-bursts-banks.html"
ARTICLE = "<p>Some words of an article.</p>" * 100


def resolved(link, web, rules=None):
    """The row for a link, and the URLs that were requested, with no socket."""
    rules, asked = rules or load_rules(), []
    task = resolve(link, RedirectPolicy(rules, 20, lambda _: False, skips_unchecked=True))
    try:
        request = next(task)
        while True:
            if request.stored_only:
                request = task.send(NOT_CHECKED)
                continue
            asked.append(url := request.key.url)
            wide = (answer for start, answer in web.items() if start.endswith("*") and url.startswith(start[:-1]))
            head, _, body = render(answer := web.get(url) or next(wide, "404 No"), "GET").partition(b"\r\n\r\n")
            head += b"\r\n\r\n"
            request = task.send(read_response(request, Response(int(answer[:3]), head, head.lower()), body, rules))
    except StopIteration as done:
        return done.value.resolution.row, asked


@pytest.mark.parametrize(
    ("outcome", "title"),
    [
        *[("soft_404", title) for title in (
            "404", "404 Error Page", "Valley Times: Page not found", "Welcome to nginx!", "Error 404", "Not Found | Valley Times", "Oops! That page can’t be found. – The Valley Times",
            "404: Page not found", "Page Not Found - News - valley-times.com", "Valley Times :: Fehler 404",
            "Page introuvable - Le Journal du Val", "Страница не найдена — Долина", "页面不存在_山谷网", "404页面不存在",
            "お探しのページは見つかりませんでした｜谷新聞", "الصفحة غير موجودة - الوادي", "Sayfa Bulunamadı", "SAYFA BULUNAMADI",
            "Página não encontrada · VT", "पृष्ठ नहीं मिला", "페이지를 찾을 수 없습니다.", "Error 404 (Not Found)!!1",
        )],
        *[("parked", title) for title in (
            "Valley-Times.com is for sale", "valley-times.com - Diese Website steht zum Verkauf!", "Account Suspended",
            "The domain name www.valley-times.com is for sale | Dan.com",
        )],
        *[("walled", title) for title in ("Just a moment...", "Sorry, this content is not available in your region")],
        *[("ok", title) for title in (
            "404 Media", "Flight 404 lands safely | Valley Times", "Not found: the search for the missing bell",
            "Page Not Found - How to Fix It", "404 - Lost Highway", "Not Found - The Wanderers", "Error", "Sorry",
            "Page not found - why the web forgets so much - Valley Times", "Body not found | Valley Times",
            "other-paper.com is for sale", "Why this website is for sale", "Mayor's account suspended - Valley Times",
            "Films that are not available in your country", "Room 404 | Hotel Guide | Valley Times", "", "Valley Times",
        )],
    ],
)  # fmt: skip
def test_titles(outcome, title):
    assert resolved(STORY, {STORY: f"200 <title>{title}</title>"})[0].outcome == outcome


@pytest.mark.parametrize(
    ("link", "title"),
    [
        ("https://en.wikipedia.org/wiki/404", "404 - Wikipedia"),
        ("https://developer.mozilla.org/docs/Web/HTTP/Status/404", "404 Not Found - HTTP | MDN"),
        ("https://books.org/page-not-found-9781", "Page Not Found | Books"),
        ("https://help.site.org/en/account-suspended", "Account suspended | Site"),
        ("https://www.youtube.com/watch?v=aaaaaaaaaaA", "Page Not Found - YouTube"),
        ("https://www.youtube.com/watch?v=aaaaaaaaaaA", "YouTube"),
        ("https://http.dev/429-too-many-requests", "429 Too Many Requests"),
        ("https://ww2.radio.org/news/a-story", ""),
        ("https://docs.org/Status/429", "429 Too Many Requests - HTTP | Docs"),
    ],
)
def test_a_page_whose_subject_is_the_phrase_is_alive(link, title):
    assert resolved(link, {link: f"200 <title>{title}</title>"})[0].outcome == "ok"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ('200 <html data-adblockkey="MFww"><title>valley-times.com</title>', "parked"),
        (f'200 <html data-adblockkey="MFww"><script>{"var a;" * 9000}</script>', "parked"),
        ('200 <script>window.park = "eyJ1";</script>', "parked"),
        ('200 <script src="//www.google.com/adsense/domains/caf.js"></script>', "parked"),
        ('200 <frameset><frame src="http://sedoparking.com/search/x"></frameset>', "parked"),
        (f'200 <html data-adblockkey="MFww"><title>A story</title>{ARTICLE}', "ok"),
        ("200 <title>A note</title><p>Our old domain now shows sedoparking.com.</p>", "ok"),
        ('200 <title>Links</title><a href="https://parkingcrew.net/">A firm</a>', "ok"),
        ('200 <script src="/_Incapsula_Resource?x=1"></script><body></body>', "walled"),
        ('200 <title>A story</title><script src="/_Incapsula_Resource?x=1"></script><div id=root>', "ok"),
        ("503 <title>Just a moment...</title>", "walled"),
        ("405 \nx-amzn-waf-action: captcha", "walled"),
        ("403 <title>Forbidden</title>\nServer: cloudflare", "http_error"),
        ("404 <title>Page not found</title>", "http_error"),
    ],
)
def test_markers(answer, outcome):
    assert resolved(STORY, {STORY: answer})[0].outcome == outcome


@pytest.mark.parametrize(
    ("chain", "last", "outcome", "destination", "rule"),
    [
        ("https://old.org/a/story http://ww38.old.org/a/story", "200 <title>old.org</title>", "parked", 0, "numbered_host"),
        ("https://old.org/ https://www.afternic.com/forsale/old.org", "403 No", "parked", 0, "domain_seller"),
        ("https://gone.ly/aB3 https://dan.com/buy-domain/gone.ly", PAGE, "parked", 0, "domain_seller"),
        ("https://bit.ly/a https://dan.com/buy-domain/nice.org", PAGE, "ok", 1, ""),
        ("https://bit.ly/a https://paper.org/a?utm_source=bit.ly", "200 <title>404</title>", "soft_404", 1, "not_found_title"),
        ("https://paper.org/a/story https://paper.org/en/errors/404.aspx?aspxerrorpath=/a/story", PAGE, "soft_404", 0, "error_page"),
        ("https://paper.org/a/story https://paper.org/error", "500 Oops", "http_error", 0, "error_page"),
        ("https://paper.org/a/story https://paper.org/articles/404", PAGE, "ok", 1, ""),
        ("https://paper.org/tag/error https://paper.org/pages/error", PAGE, "ok", 1, ""),
        ("https://paper.org/node/4711 https://paper.org/flood", "404 No", "http_error", 1, ""),
        ("https://paper.org/sport https://sport.paper.org/", PAGE, "ok", 1, ""),
        ("https://paper.org/sport/cup-final https://sport.paper.org/", PAGE, "moved_to_home", 0, "home_page"),
        ("https://paper.org/2012/paper https://www.paper.org/", PAGE, "moved_to_home", 0, "home_page"),
        ("https://wiki.org/wiki/Flood https://id.wiki.org/wiki/Banjir", PAGE, "ok", 1, ""),
        ("https://paper.org/a/story https://id.paper.org/start?back=/a/story", PAGE, "walled", 0, "likely_wall"),
        ("https://share.google/a https://share.google/error", PAGE, "dead_short_link", 0, "share_google_error"),
        ("https://pin.it/a https://api.pinterest.com/url_shortener/a/redirect/ https://www.pinterest.com/", PAGE, "dead_short_link", 0, "pinterest_front_page"),
        ("https://t.co/a https://www.pinterest.com/", PAGE, "ok", 1, ""),
        ("https://t.co/a https://www.bing.com/?ref=aka", PAGE, "ok", 1, ""),
        ("https://cutt.ly/a https://cutt.ly/", PAGE, "dead_short_link", 0, "shorteners_own_page"),
        ("https://tiny.cc/a https://tinyurl.com/", PAGE, "ok", 1, ""),
        ("https://is.gd/a", "200 Rate limit exceeded - wait a minute\nContent-Type: text/plain", "rate_limited", 0, "refusing_shortener"),
        ("https://bit.ly/a", "403 No", "rate_limited", 0, "refusing_shortener"),
        ("https://bit.ly/a", "200 <title>Page not found</title>", "dead_short_link", 0, "not_found_title"),
        ("https://bit.ly/abc https://shield.org/blocked?url=https%3A%2F%2Fbit.ly%2Fabc", PAGE, "rate_limited", 0, "refusing_shortener"),
        ("https://bit.ly/abc https://songs.org/sorry", PAGE, "ok", 1, ""),
        ("https://blog.x.com/a-post", PAGE, "ok", 0, ""),
    ],
)  # fmt: skip
def test_chains(chain, last, outcome, destination, rule):
    urls = chain.split()
    row, _ = resolved(urls[0], {url: f"302 {target}" for url, target in itertools.pairwise(urls)} | {urls[-1]: last})
    assert (row.outcome, row.clean_url, row.chain.partition(" (rule: ")[2][:-1]) == (
        outcome,
        urls[destination].partition("?utm")[0],
        rule,
    )


@pytest.mark.parametrize(
    ("link", "target", "answer", "outcome"),
    [
        ("/2012/05/river-bursts-banks/", "/news", PAGE, "soft_404"),
        ("/article.php?id=77", "/news?from=/article.php", PAGE, "soft_404"),
        ("/a/river-bursts-banks", "/oops", "404 No", "http_error"),
        ("/a/river-bursts-banks", "/subscribe-now", PAGE, "walled"),
        ("/a/river-bursts-banks", "/blocked", PAGE, "walled"),
    ],
)
def test_a_page_that_all_urls_lead_to_is_no_destination(link, target, answer, outcome):
    site = "https://paper.org"
    row, _ = resolved(site + link, {f"{site}/*": f"302 {target}", site + target: answer})
    assert (row.outcome, row.clean_url) == (outcome, site + link)


@pytest.mark.parametrize(
    ("link", "target", "title"),
    [
        ("http://paper.org/a/story?id=5", "https://www.paper.org/a/story/", ""),
        ("https://paper.org/2012/river-bursts-banks.html", "https://new.org/news/river-bursts-banks", ""),
        ("https://paper.org/story/48213/old-words", "https://paper.org/news/new-words-48213", ""),
        ("https://paper.org/river-bursts-banks", "https://paper.org/n/1", "River bursts its banks"),
        ("https://paper.org/", "https://new.org/welcome/all", ""),
        ("https://bit.ly/abc", "https://paper.org/news", ""),
        ("https://unlisted.to/x7Yz", "https://paper.org/news", ""),
    ],
)
def test_a_redirect_that_is_not_suspect_costs_no_request(link, target, title):
    row, asked = resolved(link, {link: f"301 {target}", target: f"200 <title>{title}</title>"})
    assert (row.outcome, asked) == ("ok", [link, target])


@pytest.mark.parametrize("folder", ["/p/48213", "/p/a8Xk2", "/p/12"])
def test_a_site_that_goes_by_the_id_and_ignores_the_slug_is_alive(folder):
    web = {f"https://paper.org{folder}/*": "301 /new-name", "https://paper.org/new-name": PAGE}
    assert resolved(f"https://paper.org{folder}/old-words", web)[0].outcome == "ok"


@given(
    st.lists(st.sampled_from(["a", "2012", "05", "index.html", "é", "x-y-z", "", "7.php", "%2F"]), max_size=5),
    st.sampled_from(["", "?id=7", "?q", "?a=b&p=1"]),
)
def test_a_sibling_is_a_url_of_the_same_origin(segments, query):
    url = parse(f"https://paper.org:8/{'/'.join(segments)}{query}")
    assert parse(made_up_sibling(url)).origin == url.origin


def test_one_paced_and_cached_request_serves_all_links_of_a_shape(run):
    web = run.serve({"https://paper.org/*": "301 /news", "https://paper.org/news": PAGE})
    links = [f"https://paper.org/{2010 + n}/0{n + 1}/story-of-{'abcde'[n]}.html" for n in range(5)]
    cold = run.resolve(links, *FAST)
    assert (cold.column("outcome"), cold.column("clean_url")) == (["soft_404"] * 5, links)
    asked = len(web.requests)
    assert (len({url for url in web.urls() if "no-such-page" in url}), f"with {asked} requests" in cold.err) == (
        1,
        True,
    )
    assert run.resolve(links, *FAST).out == run.resolve(links, "--offline").out == cold.out
    assert (len(web.requests), run("top", "-", stdin=cold.out).column("url")) == (asked, links)


def test_an_error_page_is_not_counted_from_a_file_either(run):
    run.serve({"https://paper.org/*": "301 /404", "https://paper.org/404": "404 No"})
    links = ["https://paper.org/a/one", "https://paper.org/a/two"]
    assert run("top", "-", stdin=run.resolve(links, *FAST).out).column("url") == links


def test_a_shorteners_known_refusal_is_not_kept_and_ends_its_queue(run):
    web = run.serve(
        {"https://goo.gl/*": "302 https://www.google.com/sorry/index?continue=x", "https://paper.org/*": PAGE}
    )
    links = [f"https://goo.gl/a{n}" for n in range(100)]
    assert set(run.resolve(links, *FAST, "--per-site", 2).column("outcome")) == {"rate_limited"}
    assert len(web.requests) < 20
    web.routes["https://goo.gl/*"] = "301 https://paper.org/a"
    assert set(run.resolve(links, *FAST).column("outcome")) == {"ok"}


def test_a_head_is_read_to_a_megabyte_and_a_short_one_no_further(run):
    def page(start, filler):
        def pieces(_):
            yield b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + start
            yield b"<script>" + b"x" * filler + b'</script><title>Late</title><link rel=canonical href="/c"></head>'

        return pieces

    pages = [page(b"<head>", 900_000), page(b"<head></head><body>", 700_000), page(b"<head>", 1_100_000)]
    web = run.serve(
        {
            f"http://site{n}.org/a": answer
            for n, answer in enumerate([*pages, page(b"<title>Early</title></head>", 200_000)])
        }
    )
    result = run.resolve(web.routes, *FAST)
    assert result.column("title") == ["Late", "Late", "", "Early"]
    assert result.column("canonical")[::3] == ["http://site0.org/c", ""]


def test_rules_of_ones_own_add_signs_and_undo_the_unchecked_list(run):
    web = run.serve(
        {"https://x.com/*": PAGE, "https://paper.org/a": "200 <title>Weg is weg</title>", "https://quiet.org/": PAGE}
    )
    rules = '[[sign]]\nname = "ours"\noutcome = "soft_404"\ntitles = ["Weg is weg"]\n'
    rules += '[[unchecked]]\nhosts = ["x.com"]\nask = true\n[[unchecked]]\nhosts = ["quiet.org"]\n'
    links = ["https://x.com/a/status/1", "https://paper.org/a", "https://quiet.org/"]
    assert run.resolve(links, *FAST).column("outcome") == ["not_checked", "ok", "ok"]
    assert web.asked("https://x.com") == []
    assert run.resolve(links, *FAST, "--rules", run.write("r.toml", rules)).column("outcome") == [
        "ok",
        "soft_404",
        "not_checked",
    ]
    run("report", "links.txt", "-o", "r", *FAST)
    assert "Incomplete" not in run.read("r/index.html")


def test_what_a_report_leaves_out_is_not_requested(run):
    routes = {
        f"https://t.co/{site}": f"301 https://{site}.org/a/story" for site in ("wanted", "other", "old", "repost")
    }
    web = run.serve(routes | {"https://wanted.org/*": PAGE, "https://other.org/*": PAGE})
    posts = [("text", "date"), *((f"see {link}", "2024-03-01") for link in list(routes)[:2])]
    posts += [("see https://t.co/old", "2019-01-01"), ("RT @ann: https://t.co/repost", "2024-03-01")]
    run("report", run.write("p.csv", posts), "-o", "r", *FAST, "--site", "wanted.org", "--since", 2020, "--no-reposts")
    assert sorted(web.urls()) == ["https://t.co/other", "https://t.co/wanted", "https://wanted.org/a/story"]
    assert [row["url"] for row in read_rows(run.read("r/top_urls.csv"))] == ["https://wanted.org/a/story"]
    assert "Incomplete" not in run.read("r/index.html")
    run("report", "r/links.csv", "-o", "all", *FAST)
    assert "Incomplete: 3 links" in run.read("all/index.html")
