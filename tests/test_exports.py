"""Platform exports, workbooks and documents, beyond the files of cases."""

import itertools
import json
import re
import zipfile
from xml.etree import ElementTree

import polars
import pytest
import xlsxwriter
from conftest import outside

import linktrail
from linktrail import find_links

A, B, T = "https://example.org/a", "https://example.org/b.", "https://t.co/AbCdEf1234"
URLS = [{"url": T, "expanded_url": A}]
LEGACY = {"id_str": "1", "full_text": f"see {T}", "entities": {"urls": URLS}}
SKEET = {"$type": "app.bsky.feed.post", "text": "see", "embed": {"media": {"external": {"uri": A}}}}
MESSAGE = {
    "id": 1,
    "type": "message",
    "date": "2024-01-01",
    "from": "ann",
    "text": ["see ", {"type": "link", "text": A}],
}
EXPORTS = {
    "v1 with media": {
        **LEGACY,
        "user": {"screen_name": "ann"},
        "full_text": f"{T} https://t.co/pic",
        "extended_entities": {"media": [{"url": "https://t.co/pic"}]},
    },
    "v2 retweet": {
        "data": [
            {
                "id": "2",
                "author_id": "9",
                "text": "RT @bob: https://t.co/Ab…",
                "referenced_tweets": [{"type": "retweeted", "id": "1"}],
            }
        ],
        "includes": {
            "users": [{"id": "9", "username": "ann"}],
            "tweets": [{"id": "1", "text": T, "entities": {"urls": URLS}}],
        },
    },
    "zeeschuimer retweet": {
        "source_url": "https://x.com/home",
        "data": {
            "rest_id": "2",
            "core": {"user_results": {"result": {"legacy": {"screen_name": "ann"}}}},
            "legacy": {"retweeted_status_result": {"result": {"legacy": LEGACY}}},
        },
    },
    "jetstream": {"did": "ann", "commit": {"collection": "app.bsky.feed.post", "rkey": "1", "record": SKEET}},
    "reddit comment": {"id": "c", "subreddit": "a", "author": "ann", "body": f"[this]({A})"},
    "telegram account": {"chats": {"list": [{"name": "chat", "messages": [MESSAGE]}]}},
    "content library": {
        "id": "1",
        "text": "see",
        "mcl_url": B,
        "link_attachment": {"link": A},
        "post_owner": {"name": "ann"},
    },
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(run, name):
    [row] = run("extract", run.write("posts.json", json.dumps(EXPORTS[name]))).rows
    assert list(row) == ["url", "id", "user", "created_at", "is_repost", "text"]
    assert (row["url"], row["user"], row["is_repost"]) == (A, "ann", str("retweet" in name).lower())


def test_exports_as_csv(run):
    twarc = [("id", "text", "author.url", "entities.urls"), (1, f"see\\n{T}", B, json.dumps(URLS))]
    library = [("id", "text", "mcl_url", "link_attachment.link"), (1, "see", B, A)]
    assert run("extract", run.write("a.csv", twarc), run.write("b.csv", library)).column("url") == [A, A]


def test_a_document_too_big_to_decode_at_once_is_streamed(run):
    chats = [
        {"name": "chat", "messages": [{**MESSAGE, "id": count + n, "pad": "x" * 5000} for n in range(count)]}
        for count in (4000, 2)
    ]
    text = json.dumps({"about": "x", "chats": {"list": chats}}, indent=1)
    assert len(run("extract", run.write("result.json", text)).rows) == 4002
    assert "is not whole JSON" in run("extract", run.write("result.json", text[:-5000]), code=2).err


def test_a_big_export_keeps_its_order_and_line_numbers_across_processes(run):
    lines = [json.dumps({**LEGACY, "id_str": str(n), "pad": "x" * 5000}) for n in range(3000)]
    result = run("extract", run.write("in.jsonl", [*lines, '{"delete": 1}', "{cut"]))
    assert result.column("id") == [str(n) for n in range(3000)]
    assert ("line 3002" in result.err, "passed over 1 " in result.err) == (True, True)


def test_xs_archive_as_a_zip_or_a_folder(run):
    files = {
        "data/tweets.js": [{"tweet": LEGACY}],
        "data/tweets-part1.js": [
            {"tweet": {**LEGACY, "id_str": "2", "entities": {"urls": [{"url": T, "expanded_url": B}]}}}
        ],
        "data/like.js": [{"like": {"tweetId": "901656910939770881", "fullText": T}}],
        "data/direct-messages.js": [{"text": "https://private.org/"}],
    }
    with zipfile.ZipFile(run.folder / "x.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, text := f"window.YTD.x.part0 = {json.dumps(content, indent=2)}")
            run.write(f"x/{name}", text)
    assert run("extract", "x.zip").column("url") == run("extract", "x").column("url") == [A, B]
    assert run("extract", "x.zip", "--likes").column("created_at") == ["2017-08-27T04:05:34Z"]


def test_other_json_by_a_dotted_path(run):
    name = run.write("in.jsonl", [json.dumps({"n": 1, "post": {"parts": [{"body": f"see {A}"}, {"body": T}]}})])
    assert run("extract", name, "-c", "post.parts.body").column("url") == [A, T]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", f"Dear all, hello\n\nFirst, see {A}, and then,\nperhaps, {T}.\n"),
        ("a.md", f"# Notes, links\n\n[one](../a), ![](/pic.png)\n[up](#top)\n<{T}>\n"),
        (
            "a.html",
            f"<link href=s.css><script>'{B}'</script>"
            f"<a\nhref='/a'>example.org/sho…</a><a href=#top>up</a><p>{T} <a href=/a>x</a>",
        ),
    ],
)
def test_documents(run, name, content):
    assert run("extract", run.write(name, content), "--base", "https://example.org/x/y").column("url") == [A, T]


def test_a_workbook_with_a_title_linked_cells_and_rounded_ids(run):
    with xlsxwriter.Workbook(run.folder / "in.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("Links")
        sheet.write(0, 1, "My links")
        sheet.write_row(2, 1, ["id", "Link", "likes"])
        sheet.write_row(3, 1, [901656910939770881, "", 3])
        sheet.write_url(3, 2, f"{A}#part", string="A story")
        sheet.write_formula(4, 2, f'=HYPERLINK("{T}","Another")', value="Another")
    result = run("clean", "in.xlsx")
    assert (result.column("Link"), result.column("likes")) == ([f"{A}#part", T], ["3", ""])
    assert "rounded by a spreadsheet" in result.err
    assert run("extract", "in.xlsx").column("url") == [f"{A}#part", T]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json", "jsonl", "tsv", "csv.gz", "jsonl.zst"])
def test_what_we_write_reads_back_the_same(run, suffix):
    rows = [("url", "id", "note"), (A, "901656910939770881", 'é, "two"\nlines'), (T, "007", "<r>x</r>")]
    run("clean", run.write("in.csv", rows), "-o", f"out.{suffix}")
    assert [tuple(row.values())[:3] for row in run("clean", f"out.{suffix}").rows] == rows[1:]


def test_a_table_too_long_for_a_sheet_is_refused_before_the_work(run):
    result = run("resolve", run.write("in.txt", "mailto:a@b.org\n" * 1_048_576), "-o", "out.xlsx", code=2)
    assert ("A sheet holds" in result.err, (run.folder / "data").exists()) == (True, False)


def test_twarc_files_give_their_own_expanded_links(run):
    path = outside("twarc-csv/brexit.jsonl")
    [page] = map(json.loads, path.read_text("utf-8").splitlines())
    included, wanted = {tweet["id"]: tweet for tweet in page["includes"]["tweets"]}, set()
    for tweet in page["data"]:
        source = next(
            (included[each["id"]] for each in tweet.get("referenced_tweets", []) if each["type"] == "retweeted"), tweet
        )
        urls = (each.get("unwound_url", each["expanded_url"]) for each in source.get("entities", {}).get("urls", []))
        wanted |= {(tweet["id"], url) for url in urls if not re.search(r"/status/\d+/(photo|video)/", url)}
    assert {(row["id"], row["url"]) for row in run("extract", path).rows} == wanted


def test_twitters_conformance_cases():
    text = outside("twitter-text/extract.yml").read_text("utf-8")
    section = text[text.index("\n  urls:") : text.index("\n  urls_with_indices:")]
    cases = [
        (json.loads(text), json.loads(links)) for text, links in re.findall(r"text: (.*)\n\s*expected: (.*)", section)
    ]
    wrong = [text[:25] for text, links in cases if find_links(text) != links]
    assert len(cases) == 91
    # docs/links.md gives the reasons: each link comes once, a path may be in Japanese, and `it.so` is two words.
    assert wrong == [
        "twitter.comこれは日本語です。examp",
        "http://twitter.com/これは日本語",
        "twitter.jp日本語it.so中国語foo.",
        "http://twitter.com\nhttp:/",
    ]


def test_a_folder_of_mixed_files_loses_no_file_author_or_date(run):
    run.write("in/a.csv", f"id,from_user,from_user_id,date,text\n7,bob,70,2024-01-01,see {A}\n")
    run.write("in/b.jsonl", [json.dumps({**LEGACY, "user": {"screen_name": "cy"}, "created_at": "2024-01-02"})])
    run.write("in/chat/result.json", json.dumps({"messages": [MESSAGE]}))
    run.write("in/chat/files/attached.txt", B)
    run.write("in/empty.json", "[ ]")
    links = run("extract", "in").out
    assert run("top", "-", "--per", "month", stdin=links).out.split()[1:] == [f"2024-01,{A},3,3,1.0000"]
    run.resolve(["mailto:a@b.org"])
    run("report", "in", "-o", "out", "--offline")
    assert [line.split(",")[0] for line in run.read("out/network.csv").split()[1:]] == ["@ann", "@bob", "@cy"]


def test_an_export_is_not_taken_for_a_table_of_links(run):
    name = run.write("in.csv", f"URL,Message,Link,Final Link\nhttps://facebook.com/1/posts/2,see,{A},\n")
    assert "`linktrail extract`" in run("top", name, code=2).err


def test_lines_are_read_as_a_document_is(tmp_path):
    """Lines take a quicker road, which decodes only some of their fields."""
    link = {"url": "https://t.co/a", "expanded_url": "https://a.org/short"}
    entities = [
        {"urls": [link | more]}
        for more in (
            {},
            {"unwound": {"url": "https://a.org/1"}},
            {"unwound_url": "https://a.org/2"},
            {"media_key": "3"},
        )
    ]
    body = {"text": "a https://t.co/a https://t.co/m", "created_at": "2020-01-02T03:04:05.000Z"}
    media = {"media": [{"url": "https://t.co/m"}]}
    v1 = [body | {"entities": each, "user": {"screen_name": "ann"}} for each in [*entities, media, None]]
    v1 += [v1[0] | {"extended_entities": media, "user": {"id_str": "7"}}, v1[0] | {"user": None, "user_id_str": "8"}]
    v1 += [v1[0] | {"extended_tweet": each | {"full_text": "b https://b.org"}} for each in v1]
    v1 += [v1[0] | {"retweeted_status": each} for each in v1]
    v2 = [body | {"entities": each, "author_id": "1", "conversation_id": "1"} for each in entities]
    v2 += [v2[0] | {"note_tweet": each | {"text": "c https://c.org"}, "author": {"username": "bob"}} for each in v2]
    v2 += [v2[0] | {"referenced_tweets": [each | {"type": "retweeted"}]} for each in v2]
    page = {"data": [v2[0] | {"id": "a", "referenced_tweets": [{"type": "retweeted", "id": "b"}]}, *v2]}
    page["includes"] = {"users": [{"id": "1", "username": "cy"}], "tweets": [v2[5] | {"id": "b"}]}
    odd = [
        {"limit": {"track": 1}},
        {"text": "https://secret.org/", "visibility": "direct"},
        {"id": 1.5e18, "text": "https://d.org/"},
    ]
    for records in (v1, [*v2, page], v2 + odd[:2], v2 + odd):
        records = [
            each | {"id_str" if records is v1 else "id": str(n)} if "entities" in each else each
            for n, each in enumerate(records)
        ]
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
        (tmp_path / "a.json").write_text(json.dumps(records))
        lines, document = (list(linktrail.read(tmp_path / name).extract()) for name in ("a.jsonl", "a.json"))
        assert (lines, len(lines) > len(records)) == (document, True)


def test_a_sheet_gives_back_what_was_written(tmp_path):
    texts = [" a & <b> ", "<r>x</r>", "_x0041_", "two\r\nlines\t\x01", "=1+1", "東京😂", "", "\uffff"]
    frame = polars.DataFrame(
        {"url": [f"https://a.org/{n}" for n in range(8)], "text": texts, "n": [10**16 + 1, -5, None, *range(5)]}
    ).with_columns(x=polars.Series([0.5, 1e-9] * 4), yes=polars.Series([True, False] * 4))
    (table := linktrail.read(frame)).write(tmp_path / "a.xlsx")
    table.write(tmp_path / "a.csv")
    assert list(linktrail.read(tmp_path / "a.xlsx")) == list(linktrail.read(tmp_path / "a.csv"))
    with zipfile.ZipFile(tmp_path / "a.xlsx") as package:
        kinds = [
            cell.get("t")
            for cell in ElementTree.fromstring(package.read("xl/worksheets/sheet1.xml")).findall(".//{*}c")
        ]
    assert kinds[5:15] == ["inlineStr"] * 3 + [None, "b", "inlineStr", "inlineStr", None, None, "b"]


def test_a_file_may_have_both_versions_of_tweets(run):
    old = {"id_str": "1", "full_text": "https://a.org/1", "user": {"screen_name": "ann"}}
    original = {"type": "retweeted", "id": "9", "text": "https://b.org/2"}
    new = {"id": "2", "text": "RT https://t.co/abc…", "author": {"username": "bob"}, "referenced_tweets": [original]}
    page = {
        "data": [{"id": "3", "text": "https://c.org/3", "author_id": "7"}],
        "includes": {"users": [{"id": "7", "username": "cy"}]},
    }
    for records in itertools.permutations([old, new, page]):
        rows = run("extract", run.write("in.jsonl", list(map(json.dumps, records)))).rows
        assert sorted((row["url"][8], row["user"]) for row in rows) == [("a", "ann"), ("b", "bob"), ("c", "cy")]
