import ast
import re

import pytest
from conftest import outside

from linktrail.archiving.robots import read_robots
from linktrail.urls.parse import parse


@pytest.mark.parametrize(
    ("rules", "target", "allowed"),
    [
        ("Disallow: /a\nAllow: /a/b", "/a/b/c", True),
        ("Allow: /a\nDisallow: /a", "/a", True),
        ("Disallow: /*.pdf$", "/x.pdf.pdf", False),
        ("Disallow: /*.pdf$", "/x.pdf?a", True),
        ("Disallow: /é", "/%c3%a9", False),
        ("Disallow: /%62az", "/baz", False),
        ("Disallow: /a%2Ab", "/a*b", False),
        ("Disallow: /\nUser-agent: linktrail\nDisallow:", "/a", True),
        ("Disallow: /\nUser-agent: link\nAllow: /", "/a", False),
        ("Disallow: /" + "*a" * 200 + "b", "/" + "a" * 5000, True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_rules(rules, target, allowed):
    assert read_robots(f"User-agent: *\n{rules}".encode(), "linktrail/1").allows(target) == allowed


def standard_cases():
    for path in sorted(outside("robotstxt").iterdir()):
        text = re.sub(r"(?m)^\s*#.*", "", path.read_text("utf-8"))
        for block in text.split("robotstxt:")[1:]:
            strings = re.findall(r'"(?:[^"\\]|\\.)*"', block.partition("test_expectations")[0])
            robots = "".join(ast.literal_eval(each.encode().decode("latin-1")) for each in strings).encode("latin-1")
            for case in block.split("testurl:")[1:]:
                url, agent = re.findall(r'"([^"]*)"', case)[:2]
                if "GOOGLE_SPECIFIC" not in case:
                    yield robots, url, agent, "outcome: ALLOWED" in case


def test_the_standard_cases():
    cases = list(standard_cases())
    wrong = [
        url for robots, url, agent, allowed in cases if read_robots(robots, agent).allows(parse(url).target) != allowed
    ]
    assert len(cases) == 124
    # These expect the URL to be compared unescaped, or the rule undecoded. RFC 9309, section 2.2.2, says otherwise.
    assert wrong == ["http://foo.bar/foo/bar/ツ", "http://foo.bar/foo/bar/ツ", "http://foo.bar/foo/bar/baz"]


@pytest.mark.parametrize(
    ("value", "seconds"), [(".5", 0.5), ("2.", 2), ("1,5", 1.5), ("10 seconds", 10), ("-1", 0), ("soon", 0), (".", 0)]
)
def test_crawl_delay_as_sites_write_it(value, seconds):
    assert read_robots(f"User-agent: *\nCrawl-delay: {value}".encode(), "linktrail").delay == seconds
