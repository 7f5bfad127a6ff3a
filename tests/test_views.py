"""The pages, in a real browser."""

import json
import random
import re
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from conftest import FAST, lacking, read_rows
from playwright.sync_api import sync_playwright

import linktrail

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


@pytest.fixture(params=[1200, 360], ids=["desktop", "phone"])
def opened(request):
    """Opens a page in Chromium, which must raise no error or dialog and request nothing else."""
    if not (chromium := shutil.which("chromium")):
        lacking("chromium")

    @contextmanager
    def open_page(path):
        page, events = browser.new_page(viewport={"width": request.param, "height": 700}, has_touch=True), []
        for kind in ("console", "pageerror", "request"):
            page.on(kind, lambda event: events.append(getattr(event, "url", event)))
        page.on("dialog", lambda dialog: (events.append(dialog), dialog.dismiss()))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page
        assert set(events) == {path.as_uri()}
        assert page.locator("img").count() == 0
        assert set(page.eval_on_selector_all("a", "links => links.map(a => a.protocol)")) <= {
            "http:",
            "https:",
            "file:",
        }
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield open_page


def shown(page, table):
    """Each row's name, and its numbers."""
    script = """rows => rows.map(row => [
        (row.querySelector("small") ?? row.querySelector("bdi") ?? row.cells[0]).textContent,
        ...[...row.querySelectorAll(".n")].map(cell => cell.textContent.replaceAll(",", ""))])"""
    return page.eval_on_selector_all(f"#{table}:visible tbody tr", script)


def ranks(text):
    return [[next(iter(row.values())), row["count"], row["users"]] for row in read_rows(text)]


@pytest.fixture
def posts(run):
    run.serve(WEB)
    return run.write("posts.csv", POSTS)


def test_the_report_can_be_searched_sorted_and_opened(run, posts, opened):
    run("report", posts, "-o", "out", *FAST, "--header", "Cookie: hush", "--header-site", "other.org")
    assert "hush" not in run.read("out/index.html")
    assert run.read("out/top_urls.csv") == run("top", "out/links.csv", "--top", 0, "--details").out
    assert run.read("out/network.csv").split()[:2] == ["Source,Target,Weight,Type", "@u0,paper.org,19,Directed"]
    with opened(run.folder / "out/index.html") as page:
        first = shown(page, "platforms") + shown(page, "urls")
        assert page.locator("#urls .name").first.inner_text() == HOSTILE
        page.locator("#urls button:text('Next')").press("Enter")
        assert page.evaluate("document.activeElement.textContent") == "Next"
        assert first + shown(page, "urls") == ranks(run.read("out/top_urls.csv"))
        page.click("#urls th:has-text('Shares') button")
        assert [row[1] for row in shown(page, "urls")] == ["3"] * 10
        for label in ("open", "wayback", "rotted"):
            page.fill("#urls input", label)
            assert shown(page, "urls") == []
        page.fill("#urls input", "t.co/y1")
        page.locator("#urls .name").press("Enter")
        assert "https://t.co/x1 [301] -> https://paper.org/story/1?utm_source=x1 [404]" in page.inner_text("#about")
        assert page.get_attribute("#about a:text('Wayback')", "href").endswith(
            "/20200104000000/https://paper.org/story/1"
        )
        assert shown(page, "authors") == [["u1", "2"], ["u0", "1"]]


def collection():
    """Resolved rows. One is dated 1970, a dead short link is much shared, and good.org is all alive."""
    rng = random.Random(3)
    rows = [("longurl", "outcome", "status", "title", "user", "date")]
    for n in range(600):
        site, story = rng.choice(["good", "old", "mixed"]), rng.randrange(20)
        outcome = "ok" if site == "good" or story % 3 == 0 else "soft_404" if story % 3 == 1 else "walled"
        title = {1: "Élection à Lyon", 2: "\u202bבחירות\u202c"}.get(story, f"Story {story}") * (site == "good")
        when = f"2024-03-{rng.randrange(1, 29):02}T{rng.randrange(24):02}:30:00Z" if n else "1970-01-01"
        rows.append((f"https://{site}.org/{story}", outcome, 200, title, f"person{rng.randrange(9)}", when))
    rows += [("https://bit.ly/dead", "dead_short_link", 404, "", "person1", "2024-03-05")] * 500
    return [*rows, ("https://bit.ly/undated", "dead_short_link", 404, "", "person1", "")]


def test_each_filter_gives_what_top_gives(run, opened):
    run(
        "report",
        run.write("in.csv", collection()),
        "-o",
        "r",
        "--match",
        run.write("m.csv", "site,kind\nold.org,gone\n"),
    )
    with opened(run.folder / "r/index.html") as page:
        assert shown(page, "sites") == ranks(run.read("r/top_sites.csv"))
        assert shown(page, "label1") == ranks(run("top", "in.csv", "--match", "m.csv", "--by", "kind").out)
        assert shown(page, "dead")[0] == ["https://bit.ly/dead", "500", "1"]
        assert "Not drawn: 1 share far outside" in page.inner_text("#chart")
        assert (page.locator("#chart rect").count(), page.locator("#unclear .mark").first.inner_text()) == (
            28,
            " unclear",
        )
        page.click("#sites .name:has-text('old.org')")
        assert shown(page, "urls") == ranks(run("top", "in.csv", "--site", "old.org", "--top", 10).out)
        page.fill("#urls input", "/1")
        for key in ("Home", "ArrowRight"):
            page.press("#chart svg", key)
        day = ("--site", "old.org", "--since", "2024-03-02", "--until", "2024-03-02")
        [[_, count, users]] = ranks(run("top", "in.csv", "--by", "domain", *day).out)
        assert page.inner_text("#chart output") == f"2024-03-02: {count} shares"
        page.press("#chart svg", "Enter")
        assert shown(page, "urls") == ranks(run("top", "in.csv", *day, "--top", 10).out)
        assert (page.locator("#chart rect").count(), page.inner_text("#selection").endswith(f"{users} authors")) == (
            24,
            True,
        )
        page.tap("#chart svg", position={"x": 50, "y": 50})
        assert page.inner_text("#chart output").startswith("2024-03-02 00:00: ")
        page.go_back()
        page.reload()
        page.wait_for_selector("body[data-ready]")
        assert (page.input_value("#urls input"), page.locator(".chip").all_inner_texts()) == ("/1", ["site: old.org"])
        page.emulate_media(media="print")
        assert "site: old.org" in page.inner_text("#selection")
        assert re.fullmatch(r"1 to \d+ of \d+ with “/1”, among 20", page.inner_text("#urls output"))
        page.emulate_media(media="screen")
        page.click(".chip")
        page.click("#authors .name:has-text('person3')")
        by_user = read_rows(run("top", "in.csv", "--by", "domain", "--per", "user").out)
        assert shown(page, "sites") == [
            [row["domain"], row["count"], "1"] for row in by_user if row["user"] == "person3"
        ]
        page.fill("#urls input", "election")
        assert shown(page, "urls")[0][0] == "https://good.org/1"
        page.fill("#urls input", "בחירות")
        assert page.inner_text("#urls .name") == "בחירות"
    assert sum(int(row["count"]) for row in read_rows(run.read("r/timeline.csv"))) == 600
    for name in ("timeline", "rot"):
        assert ElementTree.fromstring(run.read(f"r/{name}.svg")).findall("{*}text")


@pytest.mark.parametrize(
    ("options", "figure", "checked", "rotted"),
    [
        ((), "of 62 pages checked</dt><dd>25.8%", 62, 16),
        (("--site", "good.org"), "of 20 pages checked</dt><dd>0.0%", 20, 0),
        (("--since", "2024-03-06"), "of 60 pages checked</dt><dd>23.3%", 60, 14),
    ],
)
def test_rot_is_a_part_of_what_was_checked_within_the_filters(run, options, figure, checked, rotted):
    run("report", run.write("in.csv", collection()), "-o", "r", *options)
    whole, *parts = read_rows(run.read("r/rot.csv"))
    assert (figure in run.read("r/index.html"), int(whole["pages_checked"]), int(whole["pages_rotted"])) == (
        True,
        checked,
        rotted,
    )
    for by in ("cause", "site"):
        assert sum(int(row["shares_rotted"]) for row in parts if row["by"] == by) == int(whole["shares_rotted"])
    assert ("Filtered: " in run.read("r/index.html")) == bool(options)


def test_rot_is_unknown_where_nothing_was_checked_and_names_can_be_left_out(run):
    rows = [("longurl", "outcome", "user", "date"), ("https://a.org/", "not_checked", "annabel", "2024-01-01")]
    run("report", run.write("in.csv", rows), "-o", "r", "--no-names")
    assert "of 0 pages checked</dt><dd>unknown" in run.read("r/index.html")
    assert [path.name for path in (run.folder / "r").iterdir() if b"annabel" in path.read_bytes()] == ["links.csv"]


def test_a_page_past_its_size_says_what_it_leaves_out(run, opened, monkeypatch):
    monkeypatch.setattr("linktrail.analysis.report.MOST_FACTS", 100)
    monkeypatch.setattr("linktrail.html.data._PLAIN", 0)
    linktrail.read(run.folder / run.write("in.csv", collection())).report(run.folder / "r")
    with opened(run.folder / "r/index.html") as page:
        assert "leave out authors and hours" in page.locator(".notice").first.inner_text()
        assert "other shares" in page.locator(".notice").last.inner_text()
        assert shown(page, "urls")[0][1] == ranks(run.read("r/top_urls.csv"))[0][1]


def test_posts_links_and_resolved_links_give_the_same_report(run, posts):
    run("extract", posts, "-o", "links.csv")
    run("resolve", "links.csv", "-o", "resolved.csv", *FAST)
    for name in ("posts", "links", "resolved"):
        run("report", f"{name}.csv", "-o", name, "--offline")
    assert run.read("posts/top_urls.csv") == run.read("links/top_urls.csv") == run.read("resolved/top_urls.csv")
    assert "also the input" in run("report", "posts/links.csv", "-o", "posts", code=2).err


def test_posts_with_no_links_or_dates_still_get_a_page(run):
    run("report", run.write("in.csv", "text\nnothing here\n"), "-o", "out")
    assert "No link was checked" in run.read("out/index.html")


def test_bookmarks(run, posts, opened):
    run("bookmarks", posts, "-o", "b.html", *FAST)
    assert "t.co/" not in run.read("b.html")
    with opened(run.folder / "b.html") as page:
        dates = page.locator("li > .post:first-of-type small").all_text_contents()
        assert (len(dates), [date[:10] for date in dates]) == (14, sorted((date[:10] for date in dates), reverse=True))
        page.click("summary")
        page.click("#states .name:has-text('rotted')")
        assert sorted(page.locator("li code").all_inner_texts()) == ["https://bit.ly/dead", "https://paper.org/story/1"]
        page.fill("#bookmarks input", "story")
        assert page.locator("li .post").count() == 3
        assert "web.archive.org" in page.get_attribute("li a:text('Instapaper')", "href")
        page.click("li button")
        page.wait_for_selector("button:text-matches('Copied|Selected')")
        page.fill("#bookmarks input", "copy")
        assert page.locator("li").count() == 0


def test_many_bookmarks_are_one_page_and_link_to_their_posts(run, opened):
    rows = [
        (f"https://a.org/{n}", "ok", 901656910939770881 + n, f"{2017 - n % 2}-08-27", "word " * 80) for n in range(9000)
    ]
    run("bookmarks", run.write("in.csv", [("longurl", "outcome", "id", "date", "text"), *rows]), "-o", "b.html")
    with opened(run.folder / "b.html") as page:
        assert page.locator("li").count() == 25
        page.fill("#bookmarks input", "a.org/8998")
        assert page.get_attribute(".post a", "href") == "https://x.com/i/status/901656910939779879"
        page.click("summary")
        page.click("#years .name:has-text('2016')")
        page.fill("#bookmarks input", "a.org/8999")
        assert (page.locator(".post").count(), page.locator(".post a").count()) == (1, 0)  # its id is no tweet's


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


def test_searches_lead_to_their_pages_and_times(run, opened):
    line = '192.0.2.1 - - [01/{}/2024:10:00:00 +0000] "GET {} HTTP/1.1" 200 9 "{}" "Mozilla/5.0"'
    views = [
        ("Feb", "/a", "https://bing.com/?q=<img+src=x>&ie=utf8"),
        ("Mar", "/b", "https://bing.com/?q=<IMG+src=x>&ie=UTF-8"),
    ]
    views += [("Mar", "/c", "https://bing.com/")] * 498 + [("Mar", "/find?q=own", "-")] * 100
    log = run.write("a.log", [line.format(*view) for view in views])
    run("searches", log, "-o", "s.html", "--site-search")
    assert "search hidden</dt><dd>99.6%" in run.read("s.html")
    with opened(run.folder / "s.html") as page:
        assert page.inner_text("#engines .mark").strip() == "99.6% hidden"
        page.click("#searches .name:has-text('img')")
        assert (shown(page, "pages"), shown(page, "charsets")) == ([["/a", "1"], ["/b", "1"]], [["UTF-8", "2"]])
        assert page.inner_text("#chart output") == "2024-02-01: 1 view"
    result = run("searches", log, "--per", "month", "--per", "page")
    assert result.out.splitlines() == [
        "month,page,search,count",
        "2024-02,/a,<img src=x>,1",
        "2024-03,/b,<img src=x>,1",
    ]
