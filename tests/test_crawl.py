import gzip
import json
import shutil
import ssl
import subprocess
import time
import zipfile

import closed_network
import pytest
from conftest import FAST, PAGE, lacking
from test_archive import archive, pages_asked, records, stored

from linktrail.pages.outlinks import read_outlinks
from linktrail.pages.sitemaps import read_sitemap

PICTURE = "200 x\nContent-Type: image/png"
SITE = {
    "https://paper.org/": '200 <title>Home</title><link rel=stylesheet href=s.css><link rel="shortcut icon" href=i.png>'
    '<a href="a#top">a</a><a href="https://other.org/">out</a><a href="mailto:x@y.org">mail</a>'
    '<img srcset="1,x.png 1x,https://cdn.org/2.png 2x" style="background: url(bg.png)">',
    "https://paper.org/s.css": "200 @import 'more.css'; /* url(no.png) */\nContent-Type: text/css",
    "https://paper.org/more.css": '200 p { src: url("f.woff") }\nContent-Type: text/css',
    "https://paper.org/a": '200 <base href="//www.paper.org/x/"><a href="b">b</a><script src="/j.js"></script>',
    "https://www.paper.org/x/b": '200 <a href="c">c</a>',
    "https://www.paper.org/*": PAGE,
    "https://paper.org/*": "200 file\nContent-Type: image/png",
    "https://cdn.org/*": PAGE,
    "https://other.org/*": PAGE,
}


def test_a_crawl_keeps_to_its_sites_and_goes_on_from_what_it_has(run):
    web = run.serve(SITE)
    assert archive(run, ["https://paper.org/"], *FAST, "--depth", 1).column("url") == [
        "https://paper.org/",
        "https://paper.org/a",
    ]
    pages_asked(web)
    rows = archive(run, ["https://paper.org/"], *FAST, "--depth", 2, "--page-requisites", "--wacz").rows
    new = {f"https://paper.org/{name}" for name in ("s.css", "more.css", "f.woff", "i.png", "1,x.png", "bg.png")}
    new |= {"https://cdn.org/2.png", "https://www.paper.org/j.js", "https://www.paper.org/x/b"}
    assert sorted(pages_asked(web)) == sorted(new) == sorted(row["url"] for row in rows if row["outcome"] == "ok")
    with zipfile.ZipFile(run.folder / "out/web.wacz") as package:
        assert all(each.extract_version < zipfile.ZIP64_VERSION for each in package.infolist())
        listed = {each["path"]: each["bytes"] for each in json.loads(package.read("datapackage.json"))["resources"]}
        assert listed == {each.filename: each.file_size for each in package.infolist() if "/" in each.filename}
        assert len(package.read("indexes/index.cdxj").splitlines()) == len(stored(run)) == 11


def test_traps_and_max_pages_bound_a_crawl(run):
    def next_number(request):
        start, _, number = request.url.rpartition("=")
        return f'200 <a href="{start}={int(number) + 1}">next</a>'

    web = run.serve(
        {
            "http://a.org/cal?month=*": next_number,
            "http://b.org/x*": '200 <a href="x/">in</a>',
            "http://c.org/?p=*": next_number,
        }
    )
    assert "looked endless" in archive(run, ["http://a.org/cal?month=1", "http://b.org/x/"], *FAST, "--depth", 999).err
    assert len(pages_asked(web)) == 25 + 2
    assert "--max-pages" in archive(run, ["http://c.org/?p=1"], *FAST, "--depth", 999, "--max-pages", 30).err
    assert len(pages_asked(web)) == 30


def test_favicons(run):
    run.serve(SITE)
    archive(run, ["https://paper.org/a", "https://other.org/story"], *FAST, "--favicons")
    icons = {url for url in stored(run) if url.endswith((".png", ".ico"))}
    assert icons == {"https://paper.org/i.png", "https://other.org/favicon.ico"}


def test_a_slow_start_site_is_still_in_a_crawls_scope(run):
    run.serve(
        {"http://a.org/": '200 <a href="http://b.org/deep">b</a>', "http://b.org/": lambda _: time.sleep(1) or PAGE}
    )
    assert "http://b.org/deep" in archive(run, run.web.routes, *FAST, "--depth", 1).column("url")


def crawl(run, link, *options, **more):
    return archive(run, [link], *FAST, *options, **more)


def links_to(*paths):
    return "200 " + "".join(f'<a href="{path}">x</a>' for path in paths)


def test_a_stopped_crawl_opens_its_session_again(run):
    def inside(answer):
        return {"cookie": "s=1", "with": answer, "without": "200 <title>Your session has expired</title>"}

    web = run.serve(
        {
            "https://a.org/": links_to("/1") + "\nSet-Cookie: s=1",
            "https://a.org/1": inside(links_to("/2")),
            "https://a.org/2": inside(PAGE),
        }
    )
    for depth in (1, 2):
        rows = crawl(run, "https://a.org/", "--depth", depth).rows
    assert [(row["url"][13:], row["found_on"][13:]) for row in rows] == [("/", ""), ("/1", "/"), ("/2", "/1")]
    assert not any(b"expired" in body for _, body in records(run))
    pages_asked(web)
    crawl(run, "https://a.org/", "--depth", 2)
    assert web.requests == []


def test_a_list_of_links_has_no_session_and_a_sites_session_is_its_own(run):
    page = "200 <img src=/p.png><img src=https://cdn.org/p.png><img src=http://a.org/q.png>\nSet-Cookie: seen=1; Secure"
    web = run.serve({"https://a.org/s*": page, "https://a.org/*": PICTURE, "https://cdn.org/*": PICTURE})
    archive(run, ["https://a.org/s1?x=1", "https://a.org/s2"], *FAST, "--page-requisites", "--ignore-robots")
    assert {each.url: (each.headers.get("cookie"), each.headers.get("referer")) for each in web.requests} == {
        "https://a.org/s1?x=1": (None, None),
        "https://a.org/s2": (None, None),  # or a paywall would count the articles
        "https://a.org/p.png": ("seen=1", "https://a.org/s1?x=1"),
        "https://cdn.org/p.png": (None, "https://a.org/"),
        "http://a.org/q.png": (None, None),
    }


@pytest.mark.parametrize(
    ("landing", "title", "taken"),
    [
        ("https://new.org/", "The club", ["/clubs/ours/news", "/other"]),
        ("https://new.org/en/", "The club", ["/clubs/ours/news", "/other"]),
        ("https://new.org/clubs/ours", "The club", ["/clubs/ours/news"]),
        ("https://new.org/", "club.org is for sale", []),
        ("https://new.org/domain_profile.cfm?d=club.org", "Buy", []),
        ("https://www.facebook.com/", "Facebook", []),
        ("https://ours.tumblr.com/", "The club", ["/clubs/ours/news", "/other"]),
    ],
)
def test_where_a_start_link_leads_decides_the_scope_in_every_run(run, landing, title, taken):
    page = links_to("/clubs/ours/news", "/other", "https://theirs.tumblr.com/") + f"<title>{title}</title>"
    run.serve({"https://club.org/": f"301 {landing}", landing: page, "https://theirs.tumblr.com/": PAGE})
    for _ in range(2):
        result = crawl(run, "https://club.org/", "--depth", 2)
        assert sorted("/" + url.split("/", 3)[3] for url in result.column("url")[1:]) == taken
        assert ("as a start link" in result.err) == (len(taken) < 2)


def test_no_parent_and_patterns(run):
    page = links_to("a", "a?print=1", "b", "../up", "/docs2/", "//blog.a.org/docs/x", "//www.a.org/docs/w")
    run.serve({"https://a.org/docs": "301 /docs/", "https://a.org/docs/": page + "<img src=/i.png><img src=/ad.png>"})

    def taken(*options):
        urls = crawl(run, "https://a.org/docs", "--depth", 1, "--no-parent", *options).column("url")
        return sorted(url.rpartition("/")[2] for url in urls[1:])

    assert taken() == ["a", "a?print=1", "b", "w"]
    assert taken("--page-requisites", "--accept-regex", "docs/a", "--reject-regex", r"print|/ad\.") == ["a", "i.png"]
    for pattern in ("(", "[[:digit:]]"):
        assert "--accept-regex takes" in crawl(run, "https://a.org/", "--accept-regex", pattern, code=2).err


def test_no_parent_takes_the_pages_that_wget_takes(run):
    if not shutil.which("wget"):
        lacking("wget")
    paths = ("./", "one", "sub/two", "../out", "/m/../m/three", "/manual", "one#x", "/m/a b", "?q=1")
    web = run.serve(
        {
            "http://a.org/robots.txt": "404 ",
            "http://a.org/m/sub/*": links_to("../four"),
            "http://a.org/*": links_to(*paths),
        }
    )
    wget = ["wget", "-q", "--no-proxy", "-r", "-l2", "--no-parent", "http://a.org/m/"]
    subprocess.run(closed_network.with_hosts(web.folder, wget), cwd=run.folder, check=True)
    theirs = pages_asked(web)
    crawl(run, "http://a.org/m/", "--depth", 2, "--no-parent")
    assert sorted(pages_asked(web)) == sorted(theirs)


def test_sitemaps(run):
    listed = "".join(f"<url><loc>https://{each}</loc></url>" for each in ("a.org/1", "a.org/2", "b.org/x", "a.org/no"))
    packed = gzip.compress(f"\n<?xml version='1.0'?><urlset>{listed}</urlset>".encode())
    web = run.serve(
        {
            "https://a.org/robots.txt": "200 User-agent: *\rDisallow: /no",
            "https://a.org/sitemap.xml": "200 <sitemapindex><loc>/m.gz</loc><loc>/sitemap.xml</loc></sitemapindex>",
            "https://a.org/m.gz": lambda _: [b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n" + packed],
            "https://a.org/*": PAGE,
            "https://b.org/*": PAGE,
        }
    )
    assert "--max-pages" in crawl(run, "https://a.org/", "--sitemaps", "--max-pages", 2).err
    pages_asked(web)
    rows = {
        row["url"][13:]: (row["outcome"], row["found_on"]) for row in crawl(run, "https://a.org/", "--sitemaps").rows
    }
    assert (rows["/2"], rows["/no"][0]) == (("ok", "https://a.org/m.gz"), "robots_denied")
    assert pages_asked(web) == ["https://a.org/2"]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("<urlset><url><loc> https://a.org/?a=1&b=2&amp;copy=3 </loc></url></urlset>", ["/?a=1&b=2&copy=3"]),
        ("<s:urlset xmlns:s='x'><s:loc><![CDATA[https://a.org/c]]></s:loc></s:urlset>", ["/c"]),
        ("<urlset ><image:loc>https://a.org/i</image:loc><!-- <loc>https://a.org/old</loc> --></urlset>", []),
        ("\ufeffhttps://a.org/1\r\n\r\nhttps://a.org/2", ["/1", "/2"]),
        ("<html>Not found\nhttps://a.org/1\n<loc>https://a.org/2</loc>", []),
    ],
)
def test_sitemaps_as_sites_write_them(text, paths):
    assert [url.target for url in read_sitemap("https://a.org/s", text.encode()).urls] == paths


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        ('<img data-original="a.jpg"><img data-src="thumb?id=3">', ["/a.jpg", "/thumb?id=3"]),
        ('<div data-bg="url(/b.png)"></div><div data-background-image="c.webp"></div>', ["/b.png", "/c.webp"]),
        ('<picture><source data-srcset="a.avif 1x, /b 2x"></picture>', ["/a.avif", "/b"]),
        (
            """<p style='background: image-set("1.png" 1x, "2.png" 2x), url(a\\(1\\).png)'>""",
            ["/1.png", "/2.png", "/a(1).png"],
        ),
        ('<svg><image xlink:href="s.png"/></svg>', ["/s.png"]),
        ("<noscript><img src=n.png></noscript><amp-img src=m.png></amp-img>", ["/n.png", "/m.png"]),
        ('<img data-lazy="true" data-image="12" data-src-width="3.5" data-lazy-src="/w_{width}.jpg">', []),
        ('<div data-src="#modal" data-bg="dark"></div><a data-url="/share">x</a><img data-image-title="a.jpg">', []),
    ],
)
def test_lazy_pictures_and_what_only_looks_like_one(html, paths):
    assert [url.target for url in read_outlinks("https://a.org/", b"text/html", html.encode()).requisites] == paths


@pytest.mark.parametrize(
    ("charset", "target"),
    [
        ("utf-8", "/%D1%8F?q=%D1%8F%E6%97%A5"),
        ("windows-1251", "/%D1%8F?q=%FF%26%2326085%3B"),
        ("shift_jis", "/%D1%8F?q=%84%91%93%FA"),
    ],
)
def test_a_query_is_in_its_pages_charset_and_a_path_is_not(charset, target):
    page = f'<meta charset={charset}><a href="/я?q=я&#26085;#я">x</a>'.encode(charset)
    assert [url.target for url in read_outlinks("https://a.org/", b"text/html", page).pages] == [target]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("host", "cause"), [("badcert.org", "badcert.org"), ("old.org", "protocol version")])
def test_bad_certificates_and_old_tls(run, host, cause):
    web = run.serve({f"https://{host}/": PAGE})
    if host == "old.org":
        web.tls.minimum_version = web.tls.maximum_version = ssl.TLSVersion.TLSv1
        web.tls.set_ciphers("ALL:@SECLEVEL=0")
    result = crawl(run, f"https://{host}/", "--retries", 0)
    assert result.column("outcome") == ["tls_error"]
    assert cause in result.rows[0]["detail"]
    assert "--no-check-certificate" in result.err
    assert crawl(run, f"https://{host}/", "--no-check-certificate").column("outcome") == ["ok"]
    assert b"tls-certificates: not checked" in records(run, "warcinfo")[0][1]


def test_a_long_crawl_keeps_neither_its_pages_nor_their_other_links(run):
    def page(request):
        number = int(request.url.rpartition("/")[2] or 0)
        away = (f"https://elsewhere{n}.org/{number}" for n in range(300))
        return links_to(*range(number * 9 + 1, min(number * 9 + 10, 800)), *away) + "x" * 100_000

    run.serve(
        {"http://a.org/robots.txt": "404 ", "http://a.org/*": page, "http://slow.org/": lambda _: time.sleep(3) or PAGE}
    )
    source = """
import gc; gc.disable()
rows = linktrail.archive(["http://a.org/", "http://slow.org/"], "w", depth=9, rate=0, allow_network="127.0.0.0/8")
print(len(rows), int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) < 100_000)"""
    assert run.python(source) == "801 True"


def test_an_xml_declaration_names_the_charset():
    page = '<?xml version="1.0" encoding="ISO-8859-2"?><a href="ź">x</a>'.encode("iso8859-2")
    assert [url.target for url in read_outlinks("https://a.org/", b"application/xhtml+xml", page).pages] == ["/%C5%BA"]


def test_going_on_with_a_login_requests_nothing_that_ends_it(run):
    run.write("cookies.txt", "a.org\tFALSE\t/\tFALSE\t0\tid\t1\n")
    web = run.serve(
        {
            "https://a.org/": links_to("/logout", "/1"),
            "https://a.org/logout": "200 Bye\nSet-Cookie: id=; Max-Age=0",
            "https://a.org/1": links_to("/2", "/exit"),
            "https://a.org/exit": "302 /session/destroy",
            "https://a.org/*": PAGE,
        }
    )
    first = crawl(run, "https://a.org/", "--depth", 1).rows
    pages_asked(web)
    second = crawl(
        run, "https://a.org/", "--depth", 2, "--load-cookies", "cookies.txt", "--reject-regex", "destroy"
    ).rows
    assert sorted(pages_asked(web)) == ["https://a.org/2", "https://a.org/exit"]
    assert second[0]["bytes"] == first[0]["bytes"] != ""


def test_sitemaps_wait_for_the_whole_scope(run):
    run.serve(
        {
            "https://a.org/b/": ["500 Oops", PAGE],
            "https://a.org/sitemap.xml": "200 <urlset><loc>/a/1</loc><loc>/b/1</loc><loc>/c/1</loc></urlset>",
            "https://a.org/*": PAGE,
        }
    )
    urls = archive(run, ["https://a.org/a/", "https://a.org/b/"], *FAST, "--no-parent", "--sitemaps").column("url")
    assert sorted(url[14:] for url in urls) == ["a/", "a/1", "b/", "b/1", "sitemap.xml"]
