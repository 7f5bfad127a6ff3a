"""Where each platform's export keeps a post and its links.

Links that a platform has expanded win over those in the text. A post's own address and its own media are no shares.
"""

import html
import re
from collections.abc import Callable, Iterator
from typing import Any

from linktrail.tables.exports.fields import Post, Reader, Record, first, objects
from linktrail.tables.exports.twitter import is_v2, twitter, x_like, x_post, zeeschuimer
from linktrail.tables.records import reach, text_of
from linktrail.urls.find import find_links, unescape_references

_REDDIT_MEDIA = re.compile(r"https?://(?:[iv]|preview)\.redd\.it/|https?://(?:www\.)?reddit\.com/gallery/")


def bluesky(record: Record) -> Iterator[Post]:
    view = next(iter(objects(record, "post")), record)
    post = next(iter(objects(view, "record.record", "record", "commit.record", "value")), view)
    if "text" not in post and "embed" not in post:
        return  # a like, a follow or a deletion
    text = first(post, "text")
    marked = [
        text_of(uri)
        for path in ("facets.features.uri", "embed.external.uri", "embed.media.external.uri")
        for uri in reach(post, path)
    ]
    links = [link for link in marked or find_links(text) if not link.startswith("https://media.tenor.com/")]  # its GIF
    did, key = first(view, "did", "record.did"), first(view, "commit.rkey", "record.rkey")
    identity = first(view, "uri") or (f"at://{did}/app.bsky.feed.post/{key}" if key else "")
    user = (
        first(record, "reason.by.handle")
        or first(view, "author.handle", "did", "author.did")
        or identity[5:].partition("/")[0]
    )
    yield Post(
        links,
        identity,
        user,
        first(record, "reason.indexedAt") or first(post, "createdAt"),
        "Repost" in first(record, "reason.$type"),
        text,
    )


def _without_tags(content: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*+>", "", re.sub(r"<br ?/?>|</p><p>", "\n", content)))


def mastodon_status(record: Record) -> Iterator[Post]:
    """As the API gives it."""
    content, user = first(record, "reblog.content", "content"), first(record, "account.acct")
    yield Post(
        find_links(content),
        first(record, "id"),
        user,
        first(record, "created_at"),
        bool(record.get("reblog")),
        _without_tags(content),
    )


def mastodon(record: Record) -> Iterator[Post]:
    """An activity from an outbox. A boost holds only the address of the post."""
    content = first(record, "object.content")
    text = _without_tags(content)
    identity, when = first(record, "object.id", "id"), first(record, "object.published", "published")
    yield Post(find_links(content), identity, first(record, "actor"), when, record.get("type") == "Announce", text)


def reddit(record: Record) -> Iterator[Post]:
    record = record["data"] if "kind" in record and isinstance(record.get("data"), dict) else record  # from the API
    text = "\n".join(filter(None, (first(record, name) for name in ("title", "selftext", "body"))))
    link = "" if record.get("is_self") else unescape_references(first(record, "url"))
    own = not link.startswith("http") or _REDDIT_MEDIA.match(link) or link.endswith(first(record, "permalink") or "\0")
    links = ([] if own else [link]) + [each for each in find_links(text) if not _REDDIT_MEDIA.match(each)]
    repost = "crosspost_parent" in record
    yield Post(
        links,
        first(record, "id"),
        first(record, "author"),
        first(record, "created_utc"),
        repost,
        unescape_references(text),
    )


def telegram(record: Record) -> Iterator[Post]:
    pieces = [
        each if isinstance(each, dict) else {"text": each}
        for each in reach(record, "text_entities") or reach(record, "text")
    ]
    text = "".join(first(piece, "text") for piece in pieces)
    marked = [first(piece, "href", "text") for piece in pieces if piece.get("type") in ("link", "text_link")]
    user, when = first(record, "from", "actor", "from_id"), first(record, "date_unixtime", "date")
    buttons = [
        button for row in reach(record, "inline_bot_buttons") for button in (row if isinstance(row, list) else [row])
    ]
    links = (marked or find_links(text)) + [
        first(button, "data") for button in buttons if first(button, "type") == "url"
    ]
    yield Post(links, first(record, "id"), user, when, "forwarded_from" in record, text)


def slack(record: Record) -> Iterator[Post]:
    text, user = first(record, "text"), first(record, "user_profile.name", "user", "username")
    yield Post(find_links(text), first(record, "ts"), user, first(record, "ts"), False, unescape_references(text))


def tiktok(record: Record) -> Iterator[Post]:
    """As Zeeschuimer saves it."""
    text, user = first(record, "data.desc"), first(record, "data.author.uniqueId", "data.author")
    yield Post(
        find_links(text), first(record, "data.id", "item_id"), user, first(record, "data.createTime"), False, text
    )


def instagram(record: Record) -> Iterator[Post]:
    """As Zeeschuimer saves it."""
    text = first(record, "data.caption.text", "data.edge_media_to_caption.edges.node.text")
    user, when = (
        first(record, "data.user.username", "data.owner.username"),
        first(record, "data.taken_at", "data.taken_at_timestamp"),
    )
    yield Post(find_links(text), first(record, "data.code", "item_id"), user, when, False, text)


def content_library(record: Record) -> Iterator[Post]:
    text, attached = first(record, "text"), record.get("link_attachment.link") or first(record, "link_attachment.link")
    user = next(
        filter(
            None,
            (
                record.get(path) or first(record, path)
                for path in ("post_owner.username", "post_owner.name", "post_owner.id")
            ),
        ),
        "",
    )
    repost = bool(first(record, "shared_post_id")) or first(record, "content_type") == "reshare"
    yield Post(
        [attached] * bool(attached) + find_links(text),
        first(record, "id"),
        user,
        first(record, "creation_time"),
        repost,
        text,
    )


def reader_for(record: Any) -> Reader | None:
    """The export that a JSON record is from, by the fields that only it has."""
    if not isinstance(record, dict):
        return None
    keys = record.keys()
    tests: tuple[tuple[Reader, Callable[[], object]], ...] = (
        (
            x_post,
            lambda: first(record, "tweet.id_str", "tweet.full_text"),
        ),
        (x_like, lambda: first(record, "like.tweetId")),
        (zeeschuimer, lambda: objects(record, "data.legacy", "data.tweet.legacy")),
        (
            twitter,
            lambda: (
                "id_str" in keys and keys & {"text", "full_text"} and keys & {"entities", "user", "retweeted_status"}
            ),
        ),
        (twitter, lambda: "includes" in keys and first(record, "data.author_id") and first(record, "data.text")),
        (twitter, lambda: any("text" in each and is_v2(each) for each in [record, *objects(record, "data")[:100]])),
        (
            bluesky,
            lambda: first(
                record,
                "$type",
                "record.$type",
                "record.record.$type",
                "post.record.$type",
                "value.$type",
                "commit.collection",
            ).startswith("app.bsky"),
        ),
        (mastodon, lambda: first(record, "type") in ("Create", "Announce") and "object" in keys),
        (reddit, lambda: "subreddit" in keys and keys & {"selftext", "body", "is_self"}),
        (reddit, lambda: record.get("kind") in ("t1", "t3") and first(record, "data.subreddit")),
        (mastodon_status, lambda: keys >= {"account", "content", "reblog"}),
        (slack, lambda: record.get("type") == "message" and keys >= {"ts", "text"}),
        (tiktok, lambda: first(record, "source_platform") == "tiktok.com"),
        (instagram, lambda: first(record, "source_platform") == "instagram.com"),
        (
            telegram,
            lambda: (
                "text_entities" in keys
                or (first(record, "type") in ("message", "service") and keys >= {"date", "text"})
            ),
        ),
        (content_library, lambda: keys & {"mcl_url", "link_attachment"}),
    )
    return next((reader for reader, test in tests if test()), None)
