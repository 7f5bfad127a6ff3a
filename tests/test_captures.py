import gzip
import io
import shutil
import subprocess
import zlib
from pathlib import Path

import brotli
import closed_network
import pytest
from conftest import FAST, PAGE, lacking
from hypothesis import given
from hypothesis import strategies as st
from test_archive import ANSWERS, archive, warcs
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from linktrail.content_encoding import decoded, start_of
from linktrail.files import zstd_module

PROSE = "The river rose in the night, and by morning the lower town was under water. " * 8
ARTICLE = (
    '200 <html><head><title>Flood | The Paper</title><meta name="author" content="Ann Lee">'
    '<meta property="article:published_time" content="2021-07-15T08:00:00Z"></head><body>'
    '<nav><a href="/">Menu</a></nav>'
    f"<article><h1>Flood</h1><p>{PROSE}</p><p>=Köln waits.</p></article></body></html>"
)
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstd_module().compress,
}


def printed(run, prefix, url, **more):
    result = run("captures", prefix, "--print", url, "-o", "page", **more)
    return (run.folder / "page").read_bytes() if not result.code else b"", result.err


def test_the_rows_are_those_that_archive_gave(run):
    web = run.serve({f"https://paper.org/{name}": answer for name, answer in ANSWERS.items()})
    given = archive(run, web.routes, *FAST, "--max-size", "1k", "--wacz").rows
    shared = ("status", "mime", "bytes", "warc_file", "warc_offset")
    for name in ("out/web", "out", warcs(run)[0], "out/web.wacz"):
        rows = {row["url"][18:]: row for row in run("captures", name).rows}
        assert len(rows) == len(ANSWERS)
        for row in given:
            if (path := row["url"][18:]) not in ("moved", "odd"):
                assert [rows[path][column] for column in shared] == [row[column] for column in shared]
    assert (rows["gzipped"]["title"], rows["moved"]["status"]) == ("Zipped", "301")
    assert list(rows["plain"]) == ["url", "captured_at", "status", "mime", "bytes", "title", "warc_file", "warc_offset"]
    source = "t = linktrail.captures('out/web'); print(len(t), {type(r['status']).__name__ for r in t})"
    assert run.python(source) == f"{len(ANSWERS)} {{'int'}}"


def test_print_follows_redirects_and_revisits_and_says_what_is_amiss(run):
    web = run.serve(
        {
            "https://bit.ly/a": "301 https://a.org/soon",
            "https://a.org/soon": "200 <meta http-equiv=refresh content='0;page'>",
            "https://a.org/page": [ANSWERS["gzipped"], ANSWERS["gzipped"], ANSWERS["gzipped"], "404 Gone"],
            "https://a.org/bounce": {"cookie": "a=1", "with": PAGE, "without": "302 /bounce\nSet-Cookie: a=1"},
            "https://a.org/away": "301 https://gone.org/",
            "https://a.org/no": "403 No",
            "https://a.org/cut": ANSWERS["cut"],
        }
    )
    for _ in range(4):
        archive(run, web.routes, *FAST, "--refresh")
    assert [row["title"] for row in run("captures", "out/web").rows if row["url"].endswith("page")] == [
        "Zipped"
    ] * 3 + [""]
    for has_indexes in (True, False):
        for path in () if has_indexes else (run.folder / "out").glob("*.cdxj"):
            path.unlink()
        assert printed(run, "out/web", "bit.ly/a")[0] == b"<title>Zipped</title>"
        assert printed(run, "out/web", "https://a.org/bounce#x")[0] == b"<title>A page</title>"
    assert run.python("print(linktrail.read_capture('out/web', 'https://bit.ly/a'))") == "b'<title>Zipped</title>'"
    assert "status 403" in printed(run, "out/web", "https://a.org/no")[1]
    assert "Only the start" in printed(run, "out/web", "https://a.org/cut")[1]
    assert "redirects to https://gone.org/" in printed(run, "out/web", "https://a.org/away", code=1)[1]
    assert "is not stored" in printed(run, "out/web", "https://a.org/never", code=1)[1]
    warcs(run)[0].unlink()
    assert "original is in no file" in run("captures", "out/web").err
    assert "revisit" in printed(run, "out/web", "https://a.org/page", code=1)[1]


@pytest.mark.parametrize("options", [[], ["--no-warc-compression"]])
def test_wgets_files(run, options):
    if not shutil.which("wget"):
        lacking("wget")
    web = run.serve(
        {"http://a.org/go": "302 chunked", "http://a.org/chunked": ANSWERS["chunked"], "http://a.org/p": PAGE}
    )
    wget = [
        "wget",
        "-q",
        "--no-proxy",
        "-O/dev/null",
        "--warc-file=theirs",
        *options,
        "http://a.org/go",
        "http://a.org/p",
    ]
    subprocess.run(closed_network.with_hosts(web.folder, wget), cwd=run.folder, check=True)
    rows = run("captures", "theirs").rows
    assert [(row["url"], row["status"], row["title"]) for row in rows] == [
        ("http://a.org/go", "302", ""),
        ("http://a.org/chunked", "200", ""),
        ("http://a.org/p", "200", "A page"),
    ]
    assert printed(run, "theirs", "http://a.org/go")[0] == b"abcde"
    web.routes["http://a.org/p"] = ANSWERS["cut"]
    subprocess.run(closed_network.with_hosts(web.folder, [*wget, "-t1"]), cwd=run.folder)
    assert "Only the start" in printed(run, "theirs", "http://a.org/p")[1]


def foreign_warc(is_packed=True):
    writer = WARCWriter(file := io.BytesIO(), gzip=is_packed)
    for name, pack in {**PACKERS, "x-gzip": bytes}.items():
        head = StatusAndHeaders("200 OK", [("Content-Type", "text/html"), ("Content-Encoding", name)], "HTTP/1.1")
        body = pack(f"<title>{name}</title>".encode())
        record = writer.create_warc_record(
            f"https://a.org/{name}", "response", io.BytesIO(body), len(body), http_headers=head
        )
        writer.write_record(record)
    writer.write_record(writer.create_warc_record("dns:a.org", "response", io.BytesIO(b"a"), 1, "text/dns"))
    writer.write_record(
        writer.create_warc_record("https://a.org/r", "resource", io.BytesIO(b"<title>r"), 8, "text/html")
    )
    digest, date = (record.rec_headers[name] for name in ("WARC-Payload-Digest", "WARC-Date"))
    writer.write_record(writer.create_revisit_record("https://b.org/same", digest, "https://a.org/x-gzip", date))
    return file.getvalue()


@pytest.mark.parametrize("name", ["x.warc.gz", "x.warc"])
def test_other_tools_records_and_files_that_are_cut(run, name):
    content = foreign_warc(name.endswith("gz"))
    result = run("captures", run.write(name, content))
    assert (result.column("title"), "damaged" in result.err) == ([*PACKERS, "x-gzip", "r", "x-gzip"], False)
    offsets = list(map(int, result.column("warc_offset")))
    for end in (offsets[3] + 5, offsets[3] + 150, offsets[4] - 30):
        for tail in (b"", b"\xff" * 20 + content[end + 20 :])[: 2 if name.endswith("gz") else 1]:
            result = run("captures", run.write(name, content[:end] + tail))
            assert (len(result.rows), f"damaged at byte {offsets[3]:,}" in result.err) == (3, True)


def test_what_is_no_warc_is_named(run):
    assert (
        "gzipped as a whole" in run("captures", run.write("x.warc.gz", gzip.compress(foreign_warc(False))), code=2).err
    )
    assert "is not a WARC" in run("captures", run.write("links.txt", ["https://a.org/"]), code=2).err
    assert "no WARC file under" in run("captures", "missing/web", code=2).err
    assert not (run.folder / "missing").exists()


def test_text(run):
    undated = f"200 <html><body><p>{PROSE}</p><footer>© 2019 The Paper</footer></body></html>"
    links = [f"https://a.org/{name}" for name in ("undated", "gone", "wall", *(f"story{n}" for n in range(60)))]
    answers = [undated, f"404 <p>{PROSE}", f"200 <title>Just a moment...</title><p>{PROSE}", *[ARTICLE] * 60]
    run.serve(dict(zip(links, answers, strict=True)))
    archive(run, links)
    rows = {row["url"][14:]: row for row in run("captures", "out/web", "--text").rows}
    assert {(row["headline"], row["published"], row["author"]) for name, row in rows.items() if "story" in name} == {
        ("Flood", "2021-07-15", "Ann Lee")
    }
    assert ("Köln waits" in rows["story7"]["text"], "Menu" in rows["story7"]["text"]) == (True, False)
    assert (rows["undated"]["published"], rows["undated"]["text"]) == ("", PROSE.strip())
    assert rows["gone"]["text"] == rows["wall"]["text"] == ""


def test_the_files_of_the_first_release_read_back(run):
    assert run("captures", Path(__file__).parent / "stored/format-1/web").column("status")[-1] == "200"


@given(st.sampled_from(list(PACKERS)), st.binary(max_size=40), st.integers(0, 20_000), st.integers(1, 300))
def test_decoding_does_not_depend_on_how_a_body_is_split(encoding, seed, times, size):
    packed = PACKERS[encoding](body := seed * times)
    pieces = list(decoded((packed[at : at + size] for at in range(0, len(packed), size)), encoding.encode()))
    assert (b"".join(pieces) == body, max(map(len, pieces), default=0) < 1 << 19) == (True, True)
    assert start_of(decoded([packed], encoding.encode()), 100) == body[:100]


def test_a_later_wall_does_not_take_the_pages_place(run):
    wall = "302 /login?next=/story"
    run.serve({"https://a.org/story": [PAGE, wall], "https://a.org/story2": wall, "https://a.org/login*": "200 Log in"})
    for _ in range(2):
        archive(run, ["https://a.org/story", "https://a.org/story2"], *FAST, "--refresh")
    assert printed(run, "out/web", "https://a.org/story")[0] == b"<title>A page</title>"
    assert "not the page: walled" in printed(run, "out/web", "https://a.org/story2")[1]
