"""What a stored page or style sheet points to: other pages, what it needs to be shown, and its site's icon."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from linktrail.pages.facts import is_html
from linktrail.pages.head import page_codec, page_text
from linktrail.urls.parse import Url, absolute, parse

MAX_PARSED = 8 << 20
_PAGES = (("a[href], area[href], link[rel~=next i], link[rel~=prev i]", "href"),)
_FRAMES = (("frame, iframe", "src"),)
_NEEDED = (
    ("img, amp-img, script, embed, source, track, audio, video, input[type=image i]", "src"),
    ("video", "poster"),
    ("object", "data"),
    ("[background]", "background"),
    ("image, use", "href"),
    ("image, use", "xlink:href"),
    ("link[rel~=stylesheet i], link[rel*=icon i], link[rel*=preload i], link[rel~=manifest i]", "href"),
)
_ICONS = (("link[rel~=icon i]", "href"), ("link[rel*=apple-touch-icon i]", "href"))
# Scripts that load pictures lazily keep the address in an attribute, and each has its own name for that.
_LAZY_ELEMENTS = (
    "img, source, iframe, video, [data-src], [data-bg], [data-bgset], [data-background], [data-background-image]"
)
_LAZY_NAME = re.compile(
    r"data-(?:[\w-]*(?:src|bg|src-?set|bgset|poster)|original(?:-set)?|lazy(?:-?load)?|echo|url|im(?:g|age)(?:-url)?"
    r"|background(?:-image)?|src-?(?:retina|small|medium|large))"
)
_LAZY_VALUE = re.compile(r"(?!.*[{}<>\[\]])(?:(?:https?:|\.{0,2})/\S+|[^\s:]+\.[a-z]\w{1,3}(?:\?\S*)?)", re.IGNORECASE)
_IN_CSS = re.compile(
    r"""/\*.*?(?:\*/|\Z)|(?:url\(|@import|image-set\(|\d(?:x|dppx)\s*+,)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')"""
    r"""|url\(\s*+((?:[^\s()"'\\]|\\.)++)""",
    re.IGNORECASE | re.DOTALL,
)
_IN_SRCSET = re.compile(r"[\s,]*+(\S+?)(?:,+(?=\s|$)|(?=\s|$)[^,]*+)")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class Outlinks(NamedTuple):
    pages: Sequence[Url] = ()
    frames: Sequence[Url] = ()
    requisites: Sequence[Url] = ()
    icons: Sequence[Url] = ()


def _with_query_in(codec: str, reference: str) -> str:
    """A browser sends a path in UTF-8, but a query in its page's charset (WHATWG URL, "query state")."""

    def escape(letter: re.Match[str]) -> str:
        try:
            return "".join(f"%{byte:02X}" if byte > 127 else chr(byte) for byte in letter[0].encode(codec))
        except UnicodeError:
            return f"%26%23{ord(letter[0])}%3B"

    path, mark, query = reference.partition("#")[0].partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query)


def _urls(references: Iterable[str], base: str, codec: str = "utf-8") -> list[Url]:
    different = dict.fromkeys(each.partition("#")[0] for each in references if not each.startswith("#"))
    in_utf8 = codec.startswith("utf")
    found = (parse(each if in_utf8 or each.isascii() else _with_query_in(codec, each), base) for each in different)
    return [url for url in found if url and "@" not in url.authority]


def _in_css(css: str) -> Iterator[str]:
    return (re.sub(r"\\(\W)", r"\1", found) for found in map("".join, _IN_CSS.findall(css)) if found)


def _lazy(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(_LAZY_ELEMENTS):
        for name, value in node.attributes.items():
            if value and _LAZY_NAME.fullmatch(name):
                found = _IN_SRCSET.findall(value) if name.endswith("set") else [*_in_css(value)] or [value.strip()]
                yield from found if name == "data-src" and node.tag == "img" else filter(_LAZY_VALUE.fullmatch, found)


def read_outlinks(url: str, content_type: bytes, body: bytes) -> Outlinks:
    if b"css" in content_type.lower():
        return Outlinks(requisites=_urls(_in_css(body.decode(errors="replace")), url))
    if not is_html(content_type, body):
        return Outlinks()
    codec = page_codec(body, content_type)
    tree = LexborHTMLParser(page_text(body, codec))

    def values(*places: tuple[str, str]) -> list[str]:
        return [
            value for selector, name in places for node in tree.css(selector) if (value := node.attributes.get(name))
        ]

    base = next(filter(None, (absolute(href, url) for href in values(("base", "href")))), url)
    styles = [*values(("[style]", "style")), *(node.text() for node in tree.css("style"))]
    sets = values(("img, source", "srcset"), ("link", "imagesrcset"))
    needed = [
        *values(*_NEEDED),
        *_lazy(tree),
        *(reference for style in styles for reference in _in_css(style)),
        *(reference for srcset in sets for reference in _IN_SRCSET.findall(srcset)),
    ]
    found = (values(*_PAGES), values(*_FRAMES), needed, values(*_ICONS))
    return Outlinks(*(_urls(references, base, codec) for references in found))
