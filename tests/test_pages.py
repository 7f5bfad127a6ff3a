import pytest
from conftest import FAST

from linktrail import combine_paths, combine_urls, get_domain

SITE = "https://school.example"
PAGES = {f"{SITE}/lab/assets/page1.html": "200 the first", f"{SITE}/lab/assets/page2.html": "200 the second é"}


@pytest.mark.parametrize(
    ("function", "arguments", "result"),
    [
        (get_domain, [f"{SITE}/lab/20/"], SITE),
        (get_domain, ["http://en.example.org/w/index.php"], "http://en.example.org"),
        (get_domain, ["proj/4/"], ""),
        (get_domain, ["ftp://example.org/"], ""),
        (get_domain, ["http://[bad"], ""),
        (combine_paths, [f"{SITE}/lab/15/", "/lab/20/"], f"{SITE}/lab/20/"),
        (combine_paths, [f"{SITE}/hw/03/#part-2", "/about/"], f"{SITE}/about/"),
        (combine_urls, [f"{SITE}/lab/08", "20/"], f"{SITE}/lab/20/"),
        (combine_urls, [f"{SITE}/hw/05/", "https://www.example.org"], "https://www.example.org"),
        (combine_urls, [f"{SITE}/lab/page1.html", "page2.html"], f"{SITE}/lab/page2.html"),
    ],
)
def test_combining(function, arguments, result):
    assert function(*arguments) == result


def test_print_pages_follows_the_trail(run):
    run.serve(PAGES)
    paths = ["/lab/assets/page1.html", "page2.html"]
    call = f'linktrail.print_pages("{SITE}/proj/4/", {paths}, "out.txt", allow_network="127.0.0.0/8")'
    assert (run.python(f"print({call})"), run.read("out.txt")) == ("None", "the first\nthe second é\n")


def test_pages_names_what_it_left_out_and_is_guarded(run):
    web = run.serve(PAGES)
    assert ("blocked" in run("pages", SITE, "/a").err, web.connections) == (True, 0)
    result = run("pages", SITE, "/lab/assets/none.html", "page2.html", *FAST)
    assert (result.out, "none.html: http_error 404" in result.err) == ("the second é\n", True)
