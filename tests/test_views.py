"""The pages, in a real browser."""

import json
import shutil
from contextlib import contextmanager

import pytest
from conftest import FAST, lacking, read_rows
from playwright.sync_api import sync_playwright

HOSTILE = "</title></script><img src=//evil.org/x onerror=alert(1)>\"'><script>alert(1)</script>"
WEB = {
    "https://t.co/*": lambda request: f"301 https://paper.org/story/{request.url[-1]}?utm_source={request.url[13:]}",
    "https://paper.org/story/0*": "200 <title>" + HOSTILE.replace("<", "&lt;") + "</title>",
    "https://paper.org/story/1*": "404 Gone",
    "https://paper.org/*": lambda request: f"200 <title>Story {request.url[24]}</title>",
    "https://bit.ly/dead": "404 Unknown",
    "https://bit.ly/script": "301 javascript:alert(1)",
    "https://x.com/*": "200 <title>X</title>",
}
LINKS = [f"https://t.co/{spelling}{story}" for story in "0123456789ab" for spelling in "xxy"]
LINKS += ["https://t.co/z0", "https://bit.ly/dead", "https://bit.ly/script", *["https://x.com/ann/status/1"] * 5]
POSTS = [
    ("user", "created_at", "text"),
    *((f"u{n % 2}", f"2020-01-{n % 28 + 1:02}", f"{HOSTILE[:9]} says {link}") for n, link in enumerate(LINKS)),
]


@contextmanager
def opened(path):
    """The page in Chromium, which must raise no error or dialog and request nothing else."""
    if not (chromium := shutil.which("chromium")):
        lacking("chromium")
    with sync_playwright() as playwright:
        page, events = (
            playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 360, "height": 700}),
            [],
        )
        for kind in ("console", "pageerror", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
        page.goto(path.as_uri())
        yield page
        assert events == [path.as_uri()]
        assert page.locator("img").count() == 0
        assert set(page.eval_on_selector_all("a", "links => links.map(a => a.protocol)")) <= {
            "http:",
            "https:",
            "file:",
        }
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def shown(page, table):
    rows = page.locator(f"#{table} tbody tr:visible")
    return [[cell.strip() for cell in row.locator("td").all_inner_texts()] for row in rows.all()]


@pytest.fixture
def posts(run):
    run.serve(WEB)
    return run.write("posts.csv", POSTS)


def test_the_report_can_be_searched_sorted_and_opened_and_agrees_with_its_tables(run, posts):
    run("report", posts, "-o", "out", *FAST, "--header", "Cookie: hush", "--header-site", "other.org")
    assert "hush" not in run.read("out/index.html")
    assert run.read("out/top_urls.csv") == run("top", "out/links.csv", "--top", 0).out
    assert run.read("out/network.csv").split()[:2] == ["Source,Target,Weight,Type", "@u0,paper.org,19,Directed"]
    urls, sites = (read_rows(run.read(f"out/top_{name}.csv")) for name in ("urls", "sites"))
    with opened(run.folder / "out/index.html") as page:
        assert len(shown(page, "urls")) == 10
        page.click("#urls .more")
        on_page = [
            (row[0].split()[-1] if "rotted" not in row[0] else row[0].split()[0], *row[2:])
            for row in shown(page, "platforms") + shown(page, "urls")
        ]
        assert on_page == [(row["url"], row["count"], row["users"]) for row in urls]
        assert [[row[0], *row[2:]] for row in shown(page, "sites")] == [
            [row["domain"], row["count"], row["users"]] for row in sites
        ]
        assert [row[2:4] for row in shown(page, "ages")] == [["44", "9.1%"]]
        assert shown(page, "urls")[0][0].startswith(HOSTILE)
        page.click("#urls th:has-text('Shares') button")
        assert [row[2] for row in shown(page, "urls")] == ["3"] * 11 + ["4"]
        page.fill("#urls input", "t.co/y1")
        page.locator("#urls summary:visible").press("Enter")
        [row] = shown(page, "urls")
        assert "https://t.co/x1 [301] -> https://paper.org/story/1?utm_source=x1 [404]" in row[0]
        assert page.get_attribute("#urls a:text('Wayback')", "href").endswith(
            "/web/20200104000000/https://paper.org/story/1"
        )


def test_posts_links_and_resolved_links_give_the_same_report(run, posts):
    run("extract", posts, "-o", "links.csv")
    run("resolve", "links.csv", "-o", "resolved.csv", *FAST)
    for name in ("posts", "links", "resolved"):
        run("report", f"{name}.csv", "-o", name, "--offline")
    assert run.read("posts/top_urls.csv") == run.read("links/top_urls.csv") == run.read("resolved/top_urls.csv")
    assert "also the input" in run("report", "posts/links.csv", "-o", "posts", code=2).err


def test_posts_with_no_links_or_dates_still_get_a_page(run):
    run("report", run.write("in.csv", "text\nnothing here\n"), "-o", "out")
    assert "No link led to a page" in run.read("out/index.html")


def test_bookmarks(run, posts):
    run("bookmarks", posts, "-o", "b.html", *FAST)
    assert "t.co" not in run.read("b.html")
    with opened(run.folder / "b.html") as page:
        dates = [text.split(" · ")[1] for text in page.locator("li > small:first-of-type").all_text_contents()]
        assert (len(dates), dates) == (14, sorted(dates, reverse=True))
        page.fill("input", "dead")
        assert sorted(page.locator("li:visible code").all_inner_texts()) == [
            "https://bit.ly/dead",
            "https://paper.org/story/1",
        ]
        assert page.locator("li:visible a:text('Wayback')").count() == 2
        page.locator("li:visible button").first.click()
        page.wait_for_selector("button:text-matches('Copied|Selected')")


def test_bookmarks_to_import(run):
    run.serve(WEB)
    likes = run.write(
        "like.js",
        "window.YTD.like.part0 = "
        + json.dumps([{"like": {"tweetId": "901656910939770881", "fullText": "R&amp;D https://t.co/x2"}}]),
    )
    run("bookmarks", likes, "-o", "b.csv", *FAST)
    assert (
        run.read("b.csv")
        == "URL,Title,Selection,Folder,Timestamp\nhttps://paper.org/story/2,Story 2,R&D,Unread,1503806734\n"
    )
    run("bookmarks", likes, "-o", "b.html", "--format", "netscape", *FAST)
    assert '<DT><A HREF="https://paper.org/story/2" ADD_DATE="1503806734">Story 2</A>\n<DD>R&amp;D' in run.read(
        "b.html"
    )


def test_many_bookmarks_are_split_into_quick_pages(run):
    rows = [("longurl", "outcome", "text"), *((f"https://a.org/{n}", "ok", "word " * 80) for n in range(9000))]
    run("bookmarks", run.write("in.csv", rows), "-o", "b.html")
    pages = [run.read(name) for name in ("b.html", "b-2.html")]
    assert (sum(page.count("<li>") for page in pages), max(map(len, pages)) < 5e6, 'href="b-2.html"' in pages[0]) == (
        9000,
        True,
        True,
    )


def test_the_page_of_searches(run):
    line = '192.0.2.1 - - [01/Feb/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 9 "https://bing.com/?q={}" "Mozilla/5.0"'
    run("searches", run.write("a.log", [line.format(q) for q in ("<img+src=x>", "<IMG+src=x>", "")]), "-o", "s.html")
    with opened(run.folder / "s.html") as page:
        assert (shown(page, "searches"), shown(page, "engines")) == (
            [["<img src=x>", "", "2"]],
            [["Bing (33% hidden)", "", "3"]],
        )
