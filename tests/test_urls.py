import json
import random
import re

import ada_url
import polars
import pytest
from conftest import outside
from hypothesis import given
from hypothesis import strategies as st

import linktrail
from linktrail import InputError, clean, find_links
from linktrail.urls.find import LINK_STRETCH, MARKUP_SIGNS
from linktrail.urls.parse import parse
from linktrail.urls.sites import site_of
from linktrail.urls.words import _scan, links_in_word


def pieces(*parts):
    return st.lists(st.sampled_from(parts), max_size=14).map("".join)


URLS = st.builds(
    "{}://{}/{}".format,
    st.sampled_from(["http", "https", "HTTP"]),
    st.sampled_from(
        ["example.org", "www.google.com", "youtu.be", "xn--a.org", "a.1", "É.org", "u:p@a.org:80", "[::1]"]
    ),
    pieces(*"/.?#&=;'\\ é^|a", "..", "%2e", "%7E", "utm_source=x", "url?q=", "https://a.org/", "amp;"),
)
TEXTS = pieces(
    *" .,/:()[]<>\"'\\&;#@…a東😂\n", "https://", "t.co/", "example.org", "www.", "&amp;", "<a href=", "](", "&#46;"
)


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("README.md, setup.py and the end.It was", []),
        ("http://127.0.0.1:8000/a, http://localhost/b", ["http://127.0.0.1:8000/a", "http://localhost/b"]),
        ("cut in the host https://exam… or https://t…", ["https://exam…", "https://t…"]),
        ("cut with dots http://t.co/Ab...", ["http://t.co/Ab…"]),
        ("http://a.org/1,http://b.org/2", ["http://a.org/1", "http://b.org/2"]),
        ("http://a.orghttp://b.org", ["http://a.org", "http://b.org"]),
        ("http://a.org/?next=https://b.org/", ["http://a.org/?next=https://b.org/"]),
        ("<https://a.org/x> **https://b.org/y**", ["https://a.org/x", "https://b.org/y"]),
        ('<img src="https://a.org/me.png"> ![pic](https://a.org/p.png)', []),
        ("[https://a.org/sho…](https://a.org/shown.)", ["https://a.org/shown."]),
        ("https://a.org/?a=1&amp;amp;b=2", ["https://a.org/?a=1&amp;b=2"]),
        (r"line\nbit.ly/a and https:\/\/a.org\/b", ["bit.ly/a", "https://a.org/b"]),
        ("見てhttps://a.org/aです。「https://b.org/東京」", ["https://a.org/a", "https://b.org/東京"]),
        (
            "https://medium.com/@ann/post https://a.org/?l[0]=1",
            ["https://medium.com/@ann/post", "https://a.org/?l[0]=1"],
        ),
        ("#话题#https://t.cn/A6a [url]https://a.org/x[/url]", ["https://t.cn/A6a", "https://a.org/x"]),
        (
            "<https://a.org/x|a label> ~~https://b.org/y~~ _https://c.org/z_",
            ["https://a.org/x", "https://b.org/y", "https://c.org/z"],
        ),
        (
            "https://a.org/?q=tv手机&l=zh https://a.org/2020년-선거",
            ["https://a.org/?q=tv手机&l=zh", "https://a.org/2020년-선거"],
        ),
        ("https://t.cäó https://a.orgäó", ["https://a.org"]),
        ("https://t.co/P7äó_ https://t.co/ all possible.SJ", ["https://t.co/P7…", "https://t.co/…"]),
        (float("nan"), []),
        ("wait...bit.ly/a", ["bit.ly/a"]),
    ],
)
def test_finding(text, links):
    assert find_links(text) == links


@given(TEXTS)
def test_the_stretch_that_a_table_picks_has_all_the_links(text):
    stretch = re.search(LINK_STRETCH, text, re.ASCII)
    picked = text if any(sign in text for sign in MARKUP_SIGNS) else stretch[0] if stretch else ""
    assert find_links(picked) == find_links(text)


WORDS = ["https://t.co/a", "http://b.example.org/B1", "https://t.co/", "x.org", "a", "é", "&amp;", "<b>", "\\n"]
WORDS += [
    "https://b-c.org/a_b/c.html?d=1&e#f",
    "http://ab.co/x/",
    "U.S.",
    "a/b",
    "/",
    ".",
    "co",
    "&",
    "#46;",
    "[",
    "]",
    "日",
    "1",
]
GAPS = [" ", " ", " ", "", ". ", ") ", "!! ", "\n", "\xa0", "  ", "](", "", "", ",", "=", "_"]


def test_sql_finds_the_links_that_python_does():
    choose = random.Random(1).choice
    texts = ["".join(choose(WORDS) + choose(GAPS) for _ in range(n % 6)) for n in range(40_000)]
    rows = linktrail.read(polars.DataFrame({"text": texts})).extract()
    assert [(row["url"], row["text"]) for row in rows] == [(link, text) for text in texts for link in find_links(text)]
    assert rows.summary.counts.get("with links", 0) == sum(bool(find_links(text)) for text in texts)


@given(st.sampled_from(["t.co", "x.t.co", "a-b.org", "1.ab"]), pieces(*"a1_/.%?=&#~+-)", "http"))
def test_a_plain_link_ends_where_the_full_rules_end_it(host, path):
    word = f"https://{host}/{path}"
    assert links_in_word(word) == tuple(_scan(word))


@given(URLS)
def test_the_quick_path_parses_as_ada_does(text):
    url = parse(text)
    assert (url and url.href) == (ada_url.normalize_url(text) if ada_url.check_url(text) else None)
    if url:
        assert (url.host, url.path) == (ada_url.URL(text).hostname, ada_url.URL(text).pathname)


@given(URLS)
def test_cleaning_twice_equals_cleaning_once(text):
    once = clean(text)
    assert clean(once.clean_url) == once


@pytest.mark.parametrize(
    ("url", "cleaned"),
    [
        ("https://a.org/?utm_source=x;id=7", "https://a.org/?utm_source=x;id=7"),
        ("https://a.org/p#xtor=RSS-1", "https://a.org/p"),
        ("https://a.org/?si=1&t=2", "https://a.org/?si=1&t=2"),
        ("https://youtu.be/dQw4w9WgXcQ?si=1&t=2", "https://youtu.be/dQw4w9WgXcQ?t=2"),
        ("https://www.google.co.uk/url?q=https://a.org/caf%25E9", "https://a.org/caf%E9"),
        ("https://google.evil.org/url?q=https://a.org/", "https://google.evil.org/url?q=https://a.org/"),
        ("https://urldefense.com/v3/__https://a.org/p*x__;Iw!!A$", "https://a.org/p#x"),
        ("https://www.bing.com/ck/a?u=a1aHR0cHM6Ly9hLm9yZy9w", "https://a.org/p"),
        ("https://a.org/cut…", ""),
        ("mailto:ann@a.org", ""),
        ("ann@a.org", ""),
        ("https://a.org/1|https://b.org/2", ""),
        ("https://a.org/1 https://b.org/2", ""),
    ],
)
def test_cleaning(url, cleaned):
    assert clean(url).clean_url == cleaned


@pytest.mark.parametrize(
    ("platform", "identity", "urls"),
    [
        ("facebook", "12", "facebook.com/page/videos/12/ m.facebook.com/watch/?v=12 www.facebook.com/reel/12"),
        ("facebook", "34", "facebook.com/page/posts/34 facebook.com/permalink.php?story_fbid=34&id=9"),
        ("instagram", "Ab_c", "instagram.com/p/Ab_c/ www.instagram.com/ann/reel/Ab_c/?igsh=1"),
        ("tiktok", "56", "www.tiktok.com/@ann/video/56?_r=1 m.tiktok.com/v/56.html"),
        ("reddit", "ab1", "old.reddit.com/r/news/comments/ab1/a_title/ redd.it/ab1"),
        ("bluesky", "ann.org/3k", "bsky.app/profile/Ann.org/post/3k bsky.app/profile/ann.org/post/3k/"),
        ("telegram", "news/7", "t.me/News/7 telegram.me/s/news/7"),
        ("vimeo", "89", "vimeo.com/89 player.vimeo.com/video/89"),
        (
            "spotify",
            f"track/{'a' * 22}",
            f"open.spotify.com/track/{'a' * 22}?si=1 open.spotify.com/intl-de/track/{'a' * 22}",
        ),
    ],
)
def test_all_spellings_of_a_post_share_a_key(platform, identity, urls):
    found = [clean(url) for url in urls.split()]
    assert {(each.platform, each.platform_id, each.url_key) for each in found} == {
        (platform, identity, found[0].url_key)
    }


@pytest.mark.parametrize(
    "urls",
    [
        "a.org/p a.org:8080/p a.org/P a.org/p?x=1&x=2 a.org/p?x=2&x=1 a.org/p#/one a.org/p#F!a a.org/a%2Fb a.org/a/b",
        "m.me/a me/a.b m.blogspot.com/a blogspot.com/a",
        "youtube.com/playlist?list=a youtube.com/playlist?list=b youtube.com/embed/videoseries?list=a",
        "reddit.com/r/a/comments/ab1/t/ reddit.com/r/a/comments/ab1/t/cd2/",
    ],
)
def test_different_pages_keep_different_keys(urls):
    assert len({clean(url).url_key for url in urls.split()}) == len(urls.split())


def test_users_rules_add_to_ours_and_faults_are_named(tmp_path):
    rules = tmp_path / "mine.toml"
    rules.write_text('shorteners = ["go.mine.org"]\n[[trackers]]\nhosts = ["*.mine.org"]\nnames = ["via*"]\n')
    found = clean("go.mine.org/a?via_x=1&fbclid=2&id=3", rules=rules)
    assert (found.clean_url, found.shortened) == ("http://go.mine.org/a?id=3", True)
    rules.write_text('[[trackers]]\nhosts = "mine.org"\n')
    with pytest.raises(InputError, match="hosts must be a list"):
        clean("a.org", rules=rules)


def test_parsing_agrees_with_the_web_platform_tests():
    tests = [each for each in json.loads(outside("wpt/urltestdata.json").read_text("utf-8")) if isinstance(each, dict)]
    for test in tests:
        url = parse(test["input"], test["base"])
        if test.get("protocol") in ("http:", "https:"):
            assert (url.href, url.host, url.path, url.query) == (
                test["href"],
                test["hostname"],
                test["pathname"],
                test["search"][1:],
            )
        else:
            assert url is None


def test_sites_agree_with_the_public_suffix_tests():
    text = outside("publicsuffix/test_psl.txt").read_text("utf-8")
    tests = re.findall(r"^checkPublicSuffix\('([^.'][^']*)', (?:'(.*)'|null)\)", text, re.MULTILINE)
    assert len(tests) > 60
    for host, site in tests:
        assert site_of(parse(f"http://{host}").host) == parse(f"http://{site or host}").host
