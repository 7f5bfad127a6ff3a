"""RSS, Atom and sitemaps."""

import re
import time
from collections.abc import Iterator
from xml.etree import ElementTree

from linktrail.errors import InputError
from linktrail.files import Source
from linktrail.tables.exports.fields import Post

_ROOT = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?(rss|feed|RDF|urlset|sitemapindex)[\s>]")
_MAX_FEED = 64 << 20


def _root(source: Source) -> str:
    with source.text() as file:
        return match[1] if (match := _ROOT.match(file.read(4096))) else ""


def is_feed(source: Source) -> bool:
    return bool(_root(source))


def feed_posts(source: Source) -> Iterator[Post]:
    """An entry's link is what it shares."""
    if _root(source) in ("urlset", "sitemapindex"):
        yield from _sitemap(source)
        return
    import io

    import feedparser

    with source.open() as file:
        if len(content := file.read(_MAX_FEED)) == _MAX_FEED:
            raise InputError(f"{source.name} is over {_MAX_FEED >> 20} MB, which is the limit for a feed. Split it.")
    feed = feedparser.parse(
        io.BytesIO(content), sanitize_html=False
    )  # given bytes or text, it might open a file or URL
    if feed.bozo and not content.rstrip().endswith(b">"):
        raise InputError(f"{source.name} is cut short. Get a whole copy.")
    for entry in feed.entries:
        links = [each.get("href", "") for each in entry.get("links", ()) if each.get("rel") == "alternate"][:1]
        when = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
        created_at = time.strftime("%Y-%m-%dT%H:%M:%SZ", when) if when else ""
        yield Post(links, entry.get("id", ""), entry.get("author", ""), created_at, False, entry.get("title", ""))


def _sitemap(source: Source) -> Iterator[Post]:
    with source.open() as file:
        try:
            for _, element in ElementTree.iterparse(file):
                space, brace, name = element.tag.rpartition("}")
                if name in ("url", "sitemap"):
                    link, changed = (
                        (element.findtext(f"{space}{brace}{part}") or "").strip() for part in ("loc", "lastmod")
                    )
                    yield Post([link] if link else [], "", "", changed, False, "")
                    element.clear()
        except ElementTree.ParseError as error:
            raise InputError(f"{source.name} is not whole XML: {error}. Get a whole copy.") from None
