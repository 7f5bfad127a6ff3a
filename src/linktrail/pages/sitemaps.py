"""What a sitemap names, as sitemaps.org has it: XML or a plain list, and either may be gzipped.

It is read with patterns, since an XML parser refuses the stray `&` and leading blank line that many sitemaps have.
"""

import re
from typing import NamedTuple

from linktrail.content_encoding import decoded, start_of
from linktrail.urls.find import unescape_references
from linktrail.urls.parse import Url, parse

MAX_SITEMAP = 50 << 20  # the protocol's own limit
_ROOT = re.compile(r"<(\w+:|)(urlset|sitemapindex)[\s>]")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


class Sitemap(NamedTuple):
    urls: list[Url]
    is_index: bool = False  # the URLs are those of further sitemaps


def read_sitemap(url: str, body: bytes) -> Sitemap:
    body = start_of(decoded([body], b"gzip"), MAX_SITEMAP) if body.startswith(b"\x1f\x8b") else body
    text = _COMMENT.sub("", body.decode("utf-16" if body.startswith(b"\xff\xfe") else "utf-8-sig", "replace"))
    if root := _ROOT.search(text):
        places = re.findall(rf"<{root[1]}loc>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*+))", text)
        found = (parse((literal or unescape_references(escaped)).strip(), url) for literal, escaped in places)
    else:
        found = (parse(line.strip()) for line in ([] if text.lstrip().startswith("<") else text.splitlines()))
    return Sitemap([each for each in found if each and "@" not in each.authority], bool(root and root[2] != "urlset"))
