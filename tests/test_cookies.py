"""--load-cookies."""

import gzip

import pytest
from conftest import FAST, PAGE
from hypothesis import given
from hypothesis import strategies as st
from test_archive import archive, warcs

from linktrail.net.cookies import jar_of, updated

COOKIES = """# Netscape HTTP Cookie File

#HttpOnly_.paper.org\tTRUE\t/\tTRUE\t0\tid\thush1
paper.org\tFALSE\t/admin\tFALSE\t4102444800.5\tadmin\thush2
paper.org\tFALSE\t/\tFALSE\t1000\told\thush3
.org\tTRUE\t/\tFALSE\t0\tall\thush4
"""
LOAD = ("--load-cookies", "cookies.txt")


@pytest.mark.parametrize(
    "content",
    [
        COOKIES,
        "\ufeff" + COOKIES.replace("\n", "\r\n"),
        COOKIES.replace("\t", "   ").lower().replace("#httponly", "#HttpOnly"),
        COOKIES.encode("utf-16"),
    ],
)
def test_cookies_go_only_where_they_belong_and_into_no_cache(run, content):
    run.write("cookies.txt", content)
    web = run.serve(
        {
            "https://bit.ly/a": "301 https://www.paper.org/a",
            "https://www.paper.org/a": "302 https://other.org/secret-place",
            "https://other.org/*": PAGE,
            "https://paper.org/*": "200 <title>Members only</title>",
        }
    )
    run.resolve(
        ["https://bit.ly/a", "https://paper.org/admin/x", "http://paper.org/b"], *FAST, *LOAD, "--cache", "c.db"
    )
    assert {each.url: each.headers.get("cookie") for each in web.requests} == {
        "https://bit.ly/a": None,
        "https://www.paper.org/a": "id=hush1",
        "https://other.org/secret-place": None,
        "https://paper.org/admin/x": "admin=hush2; id=hush1",
        "http://paper.org/b": None,
    }
    cached = b"".join(path.read_bytes() for path in run.folder.glob("c.db*"))
    assert [word for word in (b"bit.ly", b"hush", b"Members", b"secret-place") if word in cached] == [b"bit.ly"]


def test_a_renewed_cookie_is_followed_and_neither_is_stored(run):
    run.write("cookies.txt", COOKIES)
    web = run.serve(
        {
            "https://paper.org/robots.txt": "404 ",
            "https://paper.org/": "200 <a href=/a>a</a><a href=/logout>b</a><a href=/logout-help>c</a>"
            "<a href=/leave>d</a>"
            "\nSet-Cookie: id=hush9; Domain=paper.org; Path=/; Secure",
            "https://paper.org/leave": "302 /user?action=sign-out",
            "https://paper.org/a": "302 https://sso.org/",
            "https://sso.org/*": "200 <img src=/p.png>\nSet-Cookie: x=hush8",
            "https://paper.org/*": {"cookie": "id=hush9", "with": PAGE, "without": "401 Who"},
        }
    )
    result = archive(run, ["https://paper.org/"], *FAST, *LOAD, "--depth", 1, "--page-requisites")
    assert sorted(result.column("outcome")) == ["not_checked"] * 2 + ["ok"] * 4
    assert ([url for url in web.urls() if url.endswith("out")], "Warning" in result.err) == ([], False)
    assert b"hush" not in gzip.decompress(warcs(run)[0].read_bytes())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"name": "hush"}]', "Line 1 of cookies.txt"),
        (COOKIES.splitlines()[4], "but expired ones"),
        (None, "cannot be read"),
    ],
)
def test_a_file_that_gives_no_cookies_is_refused(run, content, message):
    if content:
        run.write("cookies.txt", content)
    said = run.resolve(["https://paper.org/"], *LOAD, code=2).err
    assert (message in said, "hush" in said) == (True, False)


@given(*[st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"))] * 3)
def test_an_answer_changes_only_the_cookies_that_it_touched(now, sent, returned):
    def lines(values):
        return [f"a.org\tFALSE\t/\tFALSE\t0\t{name}\t{value}".encode() for name, value in values.items()]

    wanted = {name: now.get(name) if sent.get(name) == returned.get(name) else returned.get(name) for name in "abc"}
    wanted = {name: value for name, value in wanted.items() if value}
    assert updated(jar_of(lines(now)), lines(sent), lines(returned)) == jar_of(lines(wanted))
