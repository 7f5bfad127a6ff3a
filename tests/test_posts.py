"""Every post once, from the right column, and counted as a researcher would."""

import io
import json
import tarfile

import pytest
from conftest import outside, read_rows

import linktrail
from linktrail.tables import json_stream

A, B, C = (f"https://{name}.example.org/story" for name in "abc")
T, SECRET = "https://t.co/AbCdEf1234", "https://example.org/secret"


def urls(source, **options):
    return [row["url"] for row in linktrail.read(source).extract(**options)]


@pytest.fixture
def both(run, monkeypatch):
    """A step's rows, which must be the same through the command and the library."""
    monkeypatch.chdir(run.folder)

    def rows(step, source, **options):
        flags = [
            word
            for name, value in options.items()
            for item in (value if isinstance(value, list) else [value])
            for word in (f"--{name.replace('_', '-')}", item)[: 1 if item is True else 2]
        ]
        result = run(step, source, *flags)
        getattr(linktrail.read(source), step)(**options).write("library.csv")
        assert run.read("library.csv") == result.out
        return result

    return rows


def test_repeats_are_counted_apart_unless_kept(run, both):
    run.write(
        "in/1.csv", [("id", "user", "text"), (1, "ann", f"{A} {B}"), (2, "bob", "none"), ("", "cy", C), ("", "cy", C)]
    )
    run.write("in/2.csv", [("Text", "ID", "screen_name"), (f"{A} {B} ", 1, "ann"), (A, 1, "dee"), ("none", 2, "bob")])
    result = both("extract", "in", source_column="file")
    assert [(row["url"], row["file"][-5:]) for row in result.rows] == [
        (A, "1.csv"),
        (B, "1.csv"),
        (C, "1.csv"),
        (C, "1.csv"),
        (A, "2.csv"),
    ]
    assert "2   28.6%  repeats" in result.err
    assert len(both("extract", "in", keep_repeats=True).rows) == 7


def test_repeats_among_links_and_in_a_report(run, both):
    links = run(
        "extract", run.write("p.csv", [("id", "user", "text"), (1, "ann", f"{A} {B}"), (2, "bob", f"see {A}")])
    ).out
    run.write("twice.csv", links + links.partition("\n")[2])
    assert both("top", "twice.csv").column("count") == ["2", "1"]
    assert both("top", "twice.csv", keep_repeats=True).column("count") == ["4", "2"]
    run.resolve(["mailto:a@example.org"])
    run("report", "twice.csv", "-o", "old", "--offline")
    run("report", "old/links.csv", "p.csv", "-o", "new", "--offline")
    assert [row["count"] for row in read_rows(run.read("new/top_urls.csv"))] == ["2", "1"]


@pytest.mark.parametrize(
    "rows", [[("id", "url"), (7, A), (7, A)], [("id", "user", "text"), *[("9.06E+17", "ann", A)] * 2]]
)
def test_an_id_that_tells_nothing_makes_no_repeat(run, rows):
    assert urls(run.folder / run.write("in.csv", rows)) == [A, A]


@pytest.mark.parametrize(
    ("rows", "wanted"),
    [
        ([("url", "category", "notes"), (A, "news", "Moved from old.org"), (f"{B}.", "news", "")], [A, f"{B}."]),
        ([("url", "notes"), (A, f"Was {C} once"), (B, "")], [A, B]),
        ([("link", "text"), (A, "A title"), (B, "Another | Site.com")], [A, B]),
        ([("url", "text"), ("https://x.com/a/status/1", f"see {A}"), ("https://x.com/b/status/2", "none")], [A]),
        ([("url", "text"), ("https://x.com/a/status/1", "none"), ("https://x.com/b/status/2", "none")], []),
        (
            [
                ("id", "url", "said"),
                (123456, "https://m.org/123456", f"see {A}"),
                (123457, "https://m.org/123457", "x"),
            ],
            [A],
        ),
        ([("text", "avatar", "pic"), (f"see {A}", B, "https://a.org/1.jpg"), ("none", B, "https://b.org/2.jpg")], [A]),
        (
            [("text", "urls"), (f"{T} {T[:-1]}5", f"['{A}', '{B}']"), (f"see {T}", "[]"), (f"{C} {T}", f"{A};{B}")],
            [A, B, T, A, B, C],
        ),
        ([("text", "urls_expanded_url", "media_t.co"), (T, A, "NA"), (f"see {C}", "NA", T)], [A, C]),
        (
            [
                ("content", "tco1_step1", "tco2_step1", "article_url"),
                (f"{T} x", A, B, "http://twitter.com/1/statuses/2"),
            ],
            [A, B],
        ),
        (
            [
                ("id", "url", "selftext"),
                ("a1", A, ""),
                ("a2", "https://www.reddit.com/r/x/comments/a2/hi/", f"see {B}"),
            ],
            [A, B],
        ),
        (
            [
                ("id", "text", "entities.urls"),
                (1, f"see {T}", repr([{"url": T, "expanded_url": A, "display_url": "a.org/s…"}])),
            ],
            [A],
        ),
        ([("subreddit", "title", "url"), ("news", "One", f"{A}?a=1&amp;b=2")], [f"{A}?a=1&b=2"]),
    ],
)
def test_the_column_is_chosen_on_all_the_evidence(run, rows, wanted):
    assert urls(run.folder / run.write("in.csv", rows)) == wanted


def test_the_summary_names_the_column_and_a_richer_one(run, both):
    run.write("in.csv", [("text", "remarks"), (f"see {A}", f"{B} and {C}")])
    assert "Read the column 'text'.\nThe column 'remarks' holds more links" in run("extract", "in.csv").err
    assert both("extract", "in.csv", column=["text", "remarks"]).column("url") == [A, B, C]
    assert "one column" in run("clean", "in.csv", "-c", "text", "-c", "remarks", code=2).err


def test_real_posts_are_not_counted_by_their_permalinks(run):
    path = outside("fivethirtyeight/BarackObama.csv")
    assert "`linktrail extract`" in run("top", path, code=2).err
    assert not any("/status/" in url for url in urls(path))
    assert run("top", path, "-c", "url", "--by", "domain").column("domain") == ["x.com"]


@pytest.mark.parametrize("own", [("tweet_id", "20"), ("permalink", "https://twitter.com/ann/status/20")])
def test_a_posts_link_to_itself_is_known_by_any_column(run, own):
    rows = [
        ("longurl", own[0]),
        ("https://x.com/ann/status/20/photo/1", own[1]),
        ("https://x.com/bob/status/21", own[1]),
    ]
    assert run("top", run.write("in.csv", rows)).column("url") == ["https://x.com/bob/status/21"]


def test_a_folder_passes_over_what_holds_no_posts(run):
    run.write("in/a.csv", [("user", "text"), ("ann", f"see {A}")])
    run.write("in/totals.csv", [("user", "total"), ("ann", 1)])
    run.write("in/README.md", f"Made with {B}")
    run.write("in/pages.warc", f"WARC/1.1\r\nWARC-Target-URI: {B}\r\n")
    result = run("extract", "in")
    assert (result.column("url"), "totals.csv" in result.err) == ([A], True)
    assert "no obvious column" in run("extract", "in/a.csv", "in/totals.csv", code=2).err
    assert "is a WARC" in run("extract", "in/pages.warc", code=2).err


@pytest.mark.parametrize(
    ("document", "wanted"),
    [
        ({"self": "https://api.example.org/?page=1", "results": [{"text": f"see {A}"}]}, [A]),
        ({"made": "1 May 2024", "result": {"found": [{"body": f"see {A}"}, {"body": f"see {B}"}]}}, [A, B]),
        ({"user": {"0": "ann", "1": "bob"}, "text": {"0": f"see {A}", "1": f"see {A}"}}, [A, A]),
        ({"columns": ["user", "text"], "data": [["ann", f"see {A}"], ["bob", f"see {A}"]]}, [A, A]),
        ({"status": 1, "list": {"11": {"given_url": A}, "12": {"given_url": B}}}, [A, B]),
        ([{"id": "1", "account": {"acct": "ann"}, "content": "", "reblog": {"content": f'<a href="{A}">a</a>'}}], [A]),
        ({"text": f"see {A}", "comments": [{"text": B}, {"text": C}]}, [A]),
        ({"id": 1, "said": f"see {A}", "tags": [{"name": "two words"}, {"name": "and more"}]}, [A]),
        ([{"kind": "x", "data": {"desc": f"see {A}", "author": {"avatar": B}, "cover": C}}], [A]),
        ([{"desc": f"see {A}", "author": {"avatar": B}, "video": {"playAddr": C}}], [A]),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_json_that_we_do_not_know(tmp_path, monkeypatch, document, wanted, streamed):
    if streamed:
        monkeypatch.setattr(json_stream, "_WHOLE", 20)
        monkeypatch.setattr(json_stream, "_MOST_EVENTS", 3)
    (tmp_path / "in.json").write_text(json.dumps(document, indent=1))
    assert urls(tmp_path / "in.json") == wanted


def test_json_with_no_text_is_no_list_of_avatars(run):
    name = run.write("in.json", json.dumps([{"id": 1, "author": {"avatar": A, "bio": "a b"}, "cover": B}]))
    assert "no obvious column" in run("extract", name, code=2).err


def chat(kind, link):
    entities = [{"type": "plain", "text": "a\x01b"}, {"type": "link", "text": link}]
    return {
        "type": kind,
        "messages": [{"id": len(kind), "type": "message", "date": "2024-01-01T10:00:00", "text_entities": entities}],
    }


@pytest.mark.parametrize("streamed", [False, True])
def test_private_chats_are_left_out_and_counted_but_one_by_itself_is_read(tmp_path, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(json_stream, "_WHOLE", 20)
        monkeypatch.setattr(json_stream, "_MOST_EVENTS", 3)
    chats = [chat("personal_chat", SECRET), chat("public_channel", A), chat("private_group", SECRET)]
    (path := tmp_path / "result.json").write_text(
        json.dumps({"chats": {"list": chats}}, indent=1).replace("\\u0001", "\\x01")
    )
    links = linktrail.read(path).extract()
    assert ([row["url"] for row in links], links.summary.counts) == ([A], {"with links": 1, "private messages": 2})
    assert urls(path, column="text_entities") == [A]
    path.write_text(json.dumps(chats[0], indent=1))
    assert urls(path) == [SECRET]


def test_an_older_mastodon_archive_keeps_its_direct_messages(tmp_path):
    def activity(link, to):
        return {"type": "Create", "to": [to], "object": {"id": link, "content": f'<a href="{link}">a</a>'}}

    outbox = json.dumps(
        {"orderedItems": [activity(A, "https://m.org/ann/followers"), activity(SECRET, "https://m.org/bob")]}
    ).encode()
    with tarfile.open(tmp_path / "archive.tar.gz", "w:gz") as archive:
        for name, content in (("outbox.json", outbox), ("likes.json", json.dumps([B]).encode())):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert urls(tmp_path / "archive.tar.gz") == [A]


def test_slacks_export_gives_its_public_channels_only(run):
    run.write("s/channels.json", json.dumps([{"name": "news", "purpose": {"value": f"see {C}"}}]))
    for name, link in (
        ("news/2024-01-01", A),
        ("D012345678/2024-01-01", SECRET),
        ("hr/2024-01-01", SECRET),
        ("users", B),
    ):
        run.write(
            f"s/{name}.json",
            json.dumps([{"type": "message", "ts": "1700000000.000100", "user": "U1", "text": f"<{link}|it>"}]),
        )
    assert [(row["url"], row["created_at"]) for row in run("extract", "s").rows] == [(A, "2023-11-14T22:13:20Z")]


def test_xs_archive_has_its_author_long_posts_and_communities(run):
    words = "A long post, of many words. " * 9
    note = {"noteTweetId": "9", "core": {"text": f"{words * 2}{T}", "urls": [{"shortUrl": T, "expandedUrl": A}]}}
    files = {
        "account": {"account": {"username": "ann"}},
        "note-tweet": {"noteTweet": note},
        "tweets": {
            "tweet": {"id_str": "1", "full_text": f"@bob {words}…", "created_at": "Mon Aug 02 07:28:07 +0000 2010"}
        },
        "community-tweet": {"tweet": {"id_str": "2", "full_text": f"{B} pic.twitter.com/abc"}},
    }
    for name, record in files.items():
        run.write(f"x/data/{name}.js", f"window.YTD.x.part0 = {json.dumps([record])}")
    assert sorted(tuple(row.values())[:4] for row in run("extract", "x").rows) == [
        (A, "1", "ann", "2010-08-02T07:28:07Z"),
        (B, "2", "ann", ""),
    ]


@pytest.mark.parametrize(
    "xml",
    [
        f'<feed xmlns="http://www.w3.org/2005/Atom"><link href="{C}"/><entry><id>{C}</id><link rel="replies" href="{B}"/><link href="{A}"/></entry></feed>',
        f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc> {A} </loc></url></urlset>',
    ],
)
def test_feeds_and_sitemaps(run, xml):
    assert run("extract", run.write("in.xml", xml)).column("url") == [A]
    assert "whole" in run("extract", run.write("in.xml", xml[:-14] + "x"), code=2).err


SHARES = [
    ("longurl", "outcome", "shared_url", "title", "who", "date", "country", "likes"),
    (A, "ok", "http://old-outlet.com/1", "One", "bob", "2024-03-02", "de", "1,200"),
    (A, "timeout", A, "", "ann", "2023-01-05 10:00", "de", ""),
    (B, "parked", B, "", "ann", "2024-03-01", "fr", "2000"),
    (C, "ok", C, "Three", "cy", "2024-03-01", "de", "NA"),
]


def test_details_weight_and_the_column_of_users(run, both):
    result = both("top", run.write("in.csv", SHARES), details=True, weight="likes", user_column="who")
    assert result.out.splitlines()[:3] == [
        "url,count,users,share,weight,title,state,first_shared,last_shared,first_user",
        f"{B},1,1,0.2500,2000,,rotted,2024-03-01T00:00:00Z,2024-03-01T00:00:00Z,ann",
        f"{A},2,2,0.5000,1200,One,alive,2023-01-05T10:00:00Z,2024-03-02T00:00:00Z,ann",
    ]
    assert "needs numbers" in run("top", "in.csv", "--weight", "who", code=2).err


def test_per_may_be_repeated_and_other_flags_may_not(run, both):
    result = both("top", run.write("in.csv", SHARES), by="domain", per=["year", "country"])
    assert [line.rpartition(",,")[0] for line in result.out.split()[1:]] == [
        "2023,de,example.org,1",
        "2024,de,example.org,2",
        "2024,fr,example.org,1",
    ]
    assert "--by was given twice" in run("top", "in.csv", "--by", "url", "--by", "host", code=2).err


def test_several_lists_label_the_link_as_it_was_shared(run, both):
    lists = [
        run.write("a.csv", "domain,kind\nold-outlet.com,unreliable\n"),
        run.write("b.csv", "site,Kind,lean\nb.example.org,press,left\n"),
    ]
    result = both("top", run.write("in.csv", SHARES), match=lists, by="kind")
    assert result.out.split() == [
        "kind,count,users,share,share_of_all",
        "press,1,,0.5000,0.2500",
        "unreliable,1,,0.5000,0.2500",
    ]
    assert both("clean", "in.csv", match=lists).column("kind") == ["unreliable", "", "press", ""]


@pytest.mark.parametrize(
    ("spelling", "day"),
    [
        ("2024-03-02 08:00 KST", "2024-03-01"),
        ("2024-03-01 21:00 UTC-3", "2024-03-02"),
        ("Sat Mar 02 2024 01:00:00 GMT+0200 (Eastern European Standard Time)", "2024-03-01"),
        ("March 1, 2024 at 11:00 PM PST", "2024-03-02"),
        ("2 марта 2024", "2024-03-02"),
        ("2. März 2024 10:00 Uhr", "2024-03-02"),
        ("2024年3月2日", "2024-03-02"),
    ],
)
def test_dates(run, spelling, day):
    table = linktrail.read(run.folder / run.write("in.csv", [("url", "date"), (A, spelling)]))
    assert [row["day"] for row in table.top(per="day")] == [day]


def test_a_zone_with_several_meanings_needs_its_offset(run, both):
    run.write("in.csv", [("url", "date"), (A, "2024-03-02 04:00 IST")])
    assert "--zone IST=" in run("top", "in.csv", "--per", "day", code=2).err
    assert both("top", "in.csv", per="day", zone="IST=+05:30").column("day") == ["2024-03-01"]


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://www.river.wordpress.com/a", "river.wordpress.com"),
        ("https://river.files.wordpress.com/a.pdf", "river.wordpress.com"),
        ("https://www.wordpress.com/", "wordpress.com"),
        ("https://river.blogspot.de/", "river.blogspot.com"),
        ("https://mobile.twitter.com/a", "x.com"),
        ("https://www-bbc-co-uk.translate.goog/a", "bbc.co.uk"),
        ("https://xn--bcher-kva.de/", "bücher.de"),
        ("https://xn--pple-43d.com/", "xn--pple-43d.com"),
    ],
)
def test_a_site_is_what_people_mean_by_one(url, domain):
    assert linktrail.clean(url).domain == domain
    assert len(linktrail.read(url).clean(site=domain)) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("https://amp.wordpress.com/", "https://wordpress.com/"),
        ("https://www.amazon.de/dp/B000000001", "https://www.amazon.com/dp/B000000001"),
        ("https://www.amazon.de/product-reviews/B000000001", "https://www.amazon.de/dp/B000000001"),
        ("https://a.org/?sid=7", "https://a.org/?sid=8"),
        ("https://a.org/?q=a%26b", "https://a.org/?q=a&b"),
        ("https://a.org/?q=a%2Bb", "https://a.org/?q=a+b"),
        ("https://a.org/myindex.html", "https://a.org/"),
        ("https://x.com/nasa/media", "https://x.com/nasa"),
        ("https://help.twitter.com/a/b", "https://x.com/a/b"),
    ],
)
def test_pages_that_must_not_merge(pair):
    assert len({linktrail.clean(url).url_key for url in pair}) == 2


BING = "https://www.bing.com/search?q=flood"


@pytest.mark.parametrize(
    "line",
    [
        f'1.2.3.4 - - [01/Feb/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 9 "{BING}" "Mozilla/5.0 (Android 9; CUBOT_X19)"',
        f'[01/Feb/2024:10:00:00 +0000] - 200 200 - GET https a.org "/a?x=1" [Client 1.2.3.4] [Length 9] [Gzip -] [Sent-to 10.0.0.1] "Mozilla/5.0" "{BING}"',
        f'[01/Feb/2024:10:00:00 +0000] 200 - GET https a.org "/a" [Client 1.2.3.4] [Length 9] [Gzip 1.2] "Mozilla/5.0" "{BING}"',
        json.dumps(
            {
                "ClientRequestURI": "/a",
                "ClientRequestReferer": BING,
                "EdgeResponseStatus": 200,
                "EdgeStartTimestamp": 1706781600000000000,
            }
        ),
        json.dumps(
            {
                "timestamp": "2024-02-01T10:00:00Z",
                "httpRequest": {"requestUrl": "https://a.org/a", "referer": BING, "status": 200},
            }
        ),
    ],
)
def test_more_logs(run, line):
    run.write("logs/terrorism-studies.org-access.log", [line])
    run.write("logs/site-error.log.1", ["[error] oops"])
    [row] = run("searches", "logs", "--rows").rows
    assert (row["time"][:16], row["page"][:2], row["search"]) == ("2024-02-01T10:00", "/a", "flood")


@pytest.mark.parametrize(
    "private", ["messages/c123456789012345678/messages.csv", "messages/inbox/bob_1/a.csv", "messages.csv"]
)
def test_other_archives_keep_their_messages(run, private):
    run.write("in/Connections.csv" if "/" not in private else "in/none.png", "name\nann\n")
    run.write("in/Shares.csv", [("text", "date"), (f"see {A}", "")])
    run.write(f"in/{private}", [("content", "from"), (f"see {SECRET}", "bob")])
    assert urls(run.folder / "in") == [A]


def test_a_time_in_a_column_of_its_own_and_dots_between_thousands(run):
    run.write("in.csv", [("url", "date", "time", "timezone", "likes"), (A, "2020-01-01", "23:30:00", "-0500", "1.200")])
    assert run("top", "in.csv", "--details").column("first_shared") == ["2020-01-02T04:30:00Z"]
    assert "thousands or a fraction" in run("top", "in.csv", "--weight", "likes", code=2).err


def test_a_weight_that_no_share_has_is_unknown(run):
    run.write("in.csv", [("url", "likes"), (A, "3"), (A, ""), (B, "n/a"), (B, ""), (B, "NA"), (C, "0")])
    result = run("top", "in.csv", "--weight", "likes")
    assert list(zip(result.column("url"), result.column("weight"), strict=True)) == [(A, "3"), (B, ""), (C, "0")]
