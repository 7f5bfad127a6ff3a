"""The few facts that we want from a page's head, read without building a tree.

A parser would cost more than the whole request does. Every pattern here takes linear time.
"""

import html
import re
from typing import NamedTuple

from linktrail import charsets
from linktrail.text import CONTROL
from linktrail.urls.find import unescape_references

MAX_TITLE = 1000
SMALL_PAGE = 16_000  # bytes: an app's shell has no text either, but much script
_UTF_16 = (b"\xff\xfe", b"\xfe\xff")
_TAG = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)"
    rb"|(script|style|svg|template|title)(?=[\s>])[^>]*+(?:>(.*?)(?:</\1|\Z)|\Z)"
    rb"""|(meta|link|base|/?noscript|/head|body)(?=[\s>/])((?:[^>"'<]++|"[^"]{0,4096}+"|'[^']{0,4096}+')*+))""",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(rb"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_WANTED = re.compile(rb"charset|canonical|refresh", re.IGNORECASE)
_REFRESH = re.compile(rb"http-equiv|HTTP-EQUIV")
_XML_ENCODING = re.compile(
    rb"""<\?xml[^>]{0,40}?encoding=["'](?!(?i:utf-8))([\w.:-]++)"""
)  # UTF-8 is often a template's
_CHARSET = re.compile(rb"""charset\s*+=\s*+["']?([\w.:-]++)""", re.IGNORECASE)


class Head(NamedTuple):
    title: str
    canonical: str
    base: str
    refresh: str
    refresh_without_script: bool  # it stands in <noscript>
    codec: str | None
    is_whole: bool  # its end and its title were seen


def read_head(page: bytes, content_type: bytes) -> Head:
    codec = _declared(content_type)
    if page.startswith(_UTF_16):
        page, codec = page.decode("utf-16", "replace").encode(), "utf-8"
    elif page.startswith(b"\xef\xbb\xbf"):
        codec = "utf-8"
    elif not codec and (declaration := _XML_ENCODING.match(page)):
        codec = _declared(b"charset=" + declaration[1])
    title: bytes | None = None
    found: dict[str, bytes] = {}
    noscript = hidden = ended = False
    for tag in _TAG.finditer(page):
        name = (tag[1] or tag[3] or b"").lower()
        if name == b"title":
            title = tag[2] if title is None else title
        elif name in (b"/head", b"body"):
            ended = True
            # Some pages put their title in the body, and small ones their refresh.
            if title is not None and not (len(page) < SMALL_PAGE and _REFRESH.search(page, tag.end())):
                break
        elif name.endswith(b"noscript"):
            noscript = name == b"noscript"
        elif tag[4] and (name == b"base" or _WANTED.search(tag[4])):
            fact, value = _fact(name, tag[4])
            hidden = noscript if fact == "refresh" and fact not in found else hidden
            if not (ended and title is not None and fact != "refresh"):
                found.setdefault(fact, value)
    codec = codec or _declared(found.get("charset", b""))
    text = _decode(title or b"", codec)
    text = " ".join((html.unescape(text) if "&" in text else text).split())[:MAX_TITLE]
    if not found:
        return Head(CONTROL.sub("", text), "", "", "", False, codec, ended and title is not None)
    canonical, base, refresh = (
        unescape_references(_decode(found.get(fact, b""), codec)).strip() for fact in ("canonical", "base", "refresh")
    )
    return Head(CONTROL.sub("", text), canonical, base, refresh, hidden, codec, ended and title is not None)


def _fact(tag: bytes, source: bytes) -> tuple[str, bytes]:
    attributes = {name.lower(): b"".join(value) for name, *value in reversed(_ATTRIBUTE.findall(source))}
    equivalent = attributes.get(b"http-equiv", b"").lower()
    if tag == b"base" and b"href" in attributes:
        return "base", attributes[b"href"]
    if tag == b"link" and b"canonical" in attributes.get(b"rel", b"").lower().split():
        return "canonical", attributes.get(b"href", b"")
    if equivalent == b"refresh":
        return "refresh", attributes.get(b"content", b"")
    if tag == b"meta" and (b"charset" in attributes or equivalent == b"content-type"):
        return "charset", source
    return "", b""


def _declared(source: bytes) -> str | None:
    match = _CHARSET.search(source)
    codec = charsets.codec_for(match[1].decode()) if match else None
    return "utf-8" if codec and codec.startswith("utf-16") else codec  # real UTF-16 has a byte order mark


def _decode(raw: bytes, codec: str | None) -> str:
    return raw.decode(codec or ("ascii" if raw.isascii() else charsets.detect([raw[: MAX_TITLE * 4]])), "replace")


def page_codec(page: bytes, content_type: bytes) -> str:
    return "utf-16" if page.startswith(_UTF_16) else read_head(page, content_type).codec or charsets.detect([page])


def page_text(page: bytes, codec: str) -> str:
    return page.decode(codec, "replace").removeprefix("\ufeff")
