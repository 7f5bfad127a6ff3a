"""What a stored page or style sheet points to: other pages, what it needs to be shown, and its site's icon."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from linktrail.pages.facts import is_html
from linktrail.pages.head import page_text
from linktrail.urls.parse import Url, absolute, parse

MAX_PARSED = 8 << 20
_PAGES = (("a[href], area[href]", "href"),)
_NEEDED = (
    ("img, script, iframe, frame, embed, source, track, audio, video, input[type=image i]", "src"),
    ("img, iframe", "data-src"),
    ("video", "poster"),
    ("object", "data"),
    ("body, table, td", "background"),
    ("image, use", "href"),
    ("link[rel~=stylesheet i], link[rel*=icon i], link[rel*=preload i], link[rel~=manifest i]", "href"),
)
_IN_CSS = re.compile(
    r"""/\*.*?(?:\*/|\Z)|(?:url\(|@import)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')|url\(\s*+([^\s()"']++)""",
    re.IGNORECASE | re.DOTALL,
)
_IN_SRCSET = re.compile(r"[\s,]*+(\S+?)(?:,+(?=\s|$)|(?=\s|$)[^,]*+)")


class Outlinks(NamedTuple):
    pages: list[Url]
    requisites: list[Url]
    icons: list[Url]


def _urls(references: Iterable[str], base: str) -> list[Url]:
    found = (parse(reference, base) for reference in dict.fromkeys(references) if not reference.startswith("#"))
    return [url for url in found if url and "@" not in url.authority]


def _in_css(css: str) -> Iterator[str]:
    return filter(None, map("".join, _IN_CSS.findall(css)))


def read_outlinks(url: str, content_type: bytes, body: bytes) -> Outlinks:
    if b"css" in content_type.lower():
        return Outlinks([], _urls(_in_css(body.decode(errors="replace")), url), [])
    if not is_html(content_type, body):
        return Outlinks([], [], [])
    tree = LexborHTMLParser(page_text(body, content_type))

    def values(*places: tuple[str, str]) -> list[str]:
        return [
            value for selector, name in places for node in tree.css(selector) if (value := node.attributes.get(name))
        ]

    base = next(filter(None, (absolute(href, url) for href in values(("base", "href")))), url)
    styles = [*values(("[style]", "style")), *(node.text() for node in tree.css("style"))]
    sets = values(("img, source", "srcset"), ("img, source", "data-srcset"), ("link", "imagesrcset"))
    needed = [
        *values(*_NEEDED),
        *(reference for style in styles for reference in _in_css(style)),
        *(reference for srcset in sets for reference in _IN_SRCSET.findall(srcset)),
    ]
    icons = values(("link[rel~=icon i]", "href"), ("link[rel*=apple-touch-icon i]", "href"))
    return Outlinks(_urls(values(*_PAGES), base), _urls(needed, base), _urls(icons, base))
