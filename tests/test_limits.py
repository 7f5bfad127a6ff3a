"""Input past the limits, and input made to be slow, each under a cap on memory and processor time."""

import gzip
import io
import itertools
import json
import sqlite3
import sys
from contextlib import closing

import pytest
from conftest import FAST, PAGE
from hypothesis import given
from hypothesis import strategies as st

from linktrail.net.messages import Response
from linktrail.pages.facts import read_facts
from linktrail.urls.parse import parse
from linktrail.warc import records

LINK = "https://example.org/a"


def capped():
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


CAP = {} if sys.platform == "win32" else {"preexec_fn": capped}


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("line.csv", lambda: "text\n" + "x" * 9_000_000, "over 8 MB"),
        ("cell.csv", lambda: 'id,text\n1,"' + ("x" * 2000 + "\n") * 4500 + '"\n', "over 8 MB"),
        ("wide.csv", lambda: "text" + ",x" * 3000 + "\n" + "," * 3000, "2,000 columns"),
        ("deep.json", lambda: '{"a":' * 100_000, "nested"),
        ("bomb.csv.gz", lambda: gzip.compress(b"text\n") + gzip.compress(b"a\n" * (8 << 20)) * 40, "expands over"),
        ("picture.csv", lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)) * 9, "not a table or text"),
        ("cut.xlsx", lambda: b"PK\3\4" + bytes(99), "cut short"),
        ("cut.parquet", lambda: b"PAR1" + bytes(99), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_refused(run, name, make, message):
    assert message in run("extract", run.write(name, make()), code=2, **CAP).err


def test_a_url_past_the_limit_is_a_row(run):
    assert run.resolve([LINK + "a" * 40_000], **CAP).column("outcome") == ["invalid_url"]


def test_no_parser_takes_more_than_linear_time(run):
    """Each text is a short piece repeated. At this length, a quadratic pattern would run into the cap."""
    pieces = [
        "a.",
        "a-",
        "a",
        "[",
        "](",
        "[a](",
        "<a ",
        "<a href=x>",
        "<",
        "(",
        "http://",
        "a@",
        "&#",
        "\\",
        '"',
        '","',
        " ",
        "%",
    ]
    pieces += [
        "<meta '",
        "<title ",
        "<!--",
        "/*",
        "url(",
        "location=",
        "é.",
        "東",
        "http://a.org/(",
        "/",
        "utm_a=;",
        "*",
        "x,",
        "\t",
    ]
    source = f"""
from linktrail.net.messages import Response
from linktrail.tables.repair import RowRepairer
from linktrail.pages.facts import read_facts
from linktrail.pages.outlinks import read_outlinks
from linktrail.archiving.robots import read_robots
from linktrail.urls.parse import parse
from linktrail.searches.formats import from_log_format
for piece in {pieces!r}:
    for name, parser in dict(
        find=lambda text: (linktrail.find_links(text), linktrail.find_links("<b>" + text), linktrail.find_links("{LINK}" + text)),
        clean=lambda text: [linktrail.clean(f"https://{{host}}/?{{text[:30000]}}") for host in ("a.org", "youtube.com", "facebook.com")],
        page=lambda text: read_facts(parse("{LINK}"), "GET", Response(200), f"<script>{{text[:12000]}}location=a</script>{{text}}".encode(), 0, True),
        css=lambda text: read_outlinks("{LINK}", b"text/css", text.encode()),
        robots=lambda text: read_robots(f"user-agent: *\\nallow {{text}}\\nallow: {{text}}".encode(), "a").allows("/" + text[:2000]),
        csv=lambda text: list(RowRepairer(["id", "text"], ",").rows([text + "\\n", *[piece + "\\n"] * 20000], 1)),
        log=lambda text: from_log_format("combined", "").parse(f"a b {{text}}\\n".encode()),
    ).items():
        parser(piece * (250_000 // len(piece)))  # a quadratic parser would pass the cap
        print(name)"""
    assert len(run(program=("-c", f"import linktrail\n{source}"), preexec_fn=capped).out.split()) == 7 * len(pieces)


HEADS = st.lists(
    st.sampled_from(
        [
            b"Location:",
            b"Refresh: 0;",
            b"Content-Type: html;charset=",
            b"\r\n",
            b"\r",
            b" ",
            b"\xff",
            b"//[",
            b"utf-16",
            b"a",
        ]
    ),
    max_size=9,
)
BODIES = st.lists(
    st.sampled_from(
        [
            b"<title>",
            b"<meta ",
            b"charset=",
            b"<base href=",
            b'"',
            b">",
            b"\xff\xfe",
            b"<script>location='\\ud800'",
            b"&#xd800;",
        ]
    ),
    max_size=9,
)


@given(st.sampled_from([200, 204, 301, 304]), HEADS, BODIES)
def test_no_answer_raises_or_is_unfit_to_store(status, lines, body):
    head = b"HTTP/1.1 %d x\r\n%b\r\n\r\n" % (status, b"".join(lines))
    answer = read_facts(parse(LINK), "GET", Response(status, head, head.lower()), b"".join(body), 0, True)
    assert json.dumps(answer, ensure_ascii=False).encode()
    assert records.stored_head(head, 0, status).count(b"\r\n\r\n") == 1


@given(st.lists(st.binary(max_size=50), max_size=4), st.integers(0, 2000), st.binary(max_size=9))
def test_scanning_a_cut_warc_gives_just_its_whole_records(bodies, cut, junk):
    members = [
        b"".join(records.member({"WARC-Type": "response"}, b"HTTP/1.1 200 OK\r\n\r\n", io.BytesIO(body)))
        for body in bodies
    ]
    data = b"".join(members)[:cut]
    ends = [offset + length for *_, offset, length in records.scan(io.BytesIO(data + b"\xff" * 99 + junk))]
    assert ends == [end for end in itertools.accumulate(map(len, members)) if end <= cut]


def test_a_locked_cache_is_named(run):
    run.resolve(["mailto:a@example.org"], "--cache", "c.db")
    source = "import linktrail.resolving.database as s, linktrail.cli.main as m; s._BUSY_SECONDS = 0.1; m.main()"
    with closing(sqlite3.connect(run.folder / "c.db", isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert (
            "has locked the cache" in run("resolve", "links.txt", "--cache", "c.db", program=("-c", source), code=1).err
        )


def test_a_read_only_cache_is_named_and_still_answers_offline(run):
    run.serve({LINK: PAGE})
    run.resolve([LINK], *FAST, "--cache", "kept/c.db")
    source = "import os; os.system('mount --bind -o ro kept kept'); import linktrail.cli.main as m; m.main()"
    assert "cannot be used" in run("resolve", LINK, "--cache", "kept/c.db", program=("-c", source), code=1).err
    assert run("resolve", LINK, "--cache", "kept/c.db", "--offline", program=("-c", source)).column("outcome") == ["ok"]


def test_workers_end_when_their_parent_is_killed(run):
    source = """
import os, time
from linktrail.parallel import in_order
def make(): return lambda _: time.sleep(0.01) or os.getpid()
for number, _ in enumerate(in_order(make, range(10**6), 2, 1)):
    print(flush=True) if number == 20 else None"""
    with run.start(
        run.write("job.py", source.replace("for number", "if __name__ == '__main__':\n  for number")), program=()
    ) as process:
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60)[0] == b""  # the pipe closes only once the workers have gone
