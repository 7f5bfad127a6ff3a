"""Where each platform's export keeps a post and its links.

Links that a platform has expanded win over those in the text. A post's own address and its own media are no shares.
"""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from linktrail.tables.records import reach, text_of
from linktrail.urls.find import find_links, unescape_references

Record = dict[str, Any]


class Post(NamedTuple):
    links: list[str]
    id: str
    user: str
    created_at: str
    is_repost: bool
    text: str


Reader = Callable[[Record], Iterable[Post]]
_OWN_MEDIA = re.compile(r"https?://(?:pic\.(?:twitter|x)\.com/|(?:twitter|x)\.com/\w+/status/\d+/(?:photo|video)/)")
_REDDIT_MEDIA = re.compile(r"https?://(?:[iv]|preview)\.redd\.it/|https?://(?:www\.)?reddit\.com/gallery/")


def first(record: Any, *paths: str) -> str:
    """The text at the first of these paths that has any."""
    for path in paths:
        for value in reach(record, path):
            if text := text_of(value):
                return text
    return ""


def objects(record: Any, *paths: str) -> list[Record]:
    return [value for path in paths for value in reach(record, path) if isinstance(value, dict)]


def tweet_links(text: str, entities: list[Record], media: list[Record], own_id: str) -> list[str]:
    """The links of the text, each replaced by its entity's expansion, and then those that only an entity has."""
    expanded = {first(each, "url"): "" for each in media}
    for entity in entities:
        link = first(entity, "unwound.url", "unwound_url", "expanded_url", "url")
        own = "media_key" in entity or _OWN_MEDIA.match(link) or link.endswith(f"/status/{own_id}")
        expanded[first(entity, "url") or link] = "" if own else link
    written = find_links(text)
    if entities:  # then a bare name that has no entity was not a link on the platform
        written = [link for link in written if "://" in link or link in expanded]
    return [link for link in [*(expanded.get(link, link) for link in written), *expanded.values()] if link]


def twitter_v1(record: Record) -> Iterator[Post]:
    original = next(iter(objects(record, "retweeted_status")), record)
    whole = next(iter(objects(original, "extended_tweet")), original)
    text = first(whole, "full_text", "text")
    media = objects(whole, "entities.media", "extended_entities.media")
    links = tweet_links(text, objects(whole, "entities.urls"), media, first(original, "id_str", "id"))
    repost = original is not record or text.startswith("RT @")
    user = first(record, "user.screen_name", "user.id_str", "user_id_str")
    yield Post(
        links, first(record, "id_str", "id"), user, first(record, "created_at"), repost, unescape_references(text)
    )


def twitter_v2(record: Record) -> Iterator[Post]:
    """A page of tweets with what they refer to, or one tweet with all that flattened into it."""
    users = {first(user, "id"): first(user, "username") for user in objects(record, "includes.users")}
    included = {first(tweet, "id"): tweet for tweet in objects(record, "includes.tweets")}
    for tweet in objects(record, "data") if "text" not in record else [record]:
        reposted = [each for each in objects(tweet, "referenced_tweets") if each.get("type") == "retweeted"]
        original = next(
            (each for each in [*reposted, *(included.get(first(one, "id"), {}) for one in reposted)] if "text" in each),
            tweet,
        )
        text = first(original, "note_tweet.text", "text")
        entities = objects(original, "note_tweet.entities.urls", "entities.urls")
        user = first(tweet, "author.username") or users.get(first(tweet, "author_id")) or first(tweet, "author_id")
        links = tweet_links(text, entities, [], first(original, "id"))
        yield Post(
            links, first(tweet, "id"), user, first(tweet, "created_at"), bool(reposted), unescape_references(text)
        )


def x_post(record: Record) -> Iterator[Post]:
    for tweet in objects(record, "tweet"):
        yield from twitter_v1(tweet)


def x_like(record: Record) -> Iterator[Post]:
    identity, text = first(record, "like.tweetId"), first(record, "like.fullText")
    yield Post(find_links(text), identity, "", _time_in_id(identity), False, unescape_references(text))


def _time_in_id(identity: str) -> str:
    """A like has no date, but a tweet's id has held its time since November 2010."""
    if not (identity.isdecimal() and 15 <= len(identity) <= 19):
        return ""
    return datetime.fromtimestamp(((int(identity) >> 22) + 1288834974657) // 1000, UTC).isoformat()


def zeeschuimer(record: Record) -> Iterator[Post]:
    for tweet in objects(record, "data.tweet") or objects(record, "data"):
        reposted = objects(
            tweet, "legacy.retweeted_status_result.result.tweet", "legacy.retweeted_status_result.result"
        )
        original, note = next(iter(reposted), tweet), "note_tweet.note_tweet_results.result"
        text = first(original, f"{note}.text", "legacy.full_text")
        entities = objects(original, f"{note}.entity_set.urls", "legacy.entities.urls")
        media = objects(original, "legacy.entities.media", "legacy.extended_entities.media")
        links = tweet_links(text, entities, media, first(original, "rest_id", "legacy.id_str"))
        user = first(
            tweet,
            *(f"core.user_results.result.{part}.screen_name" for part in ("core", "legacy")),
            "legacy.user_id_str",
        )
        identity = first(tweet, "rest_id", "legacy.id_str") or first(record, "item_id")
        yield Post(links, identity, user, first(tweet, "legacy.created_at"), bool(reposted), unescape_references(text))


def bluesky(record: Record) -> Iterator[Post]:
    view = next(iter(objects(record, "post")), record)
    post = next(iter(objects(view, "record", "commit.record", "value")), view)
    if "text" not in post and "embed" not in post:
        return  # a like, a follow or a deletion
    text = first(post, "text")
    marked = [
        text_of(uri)
        for path in ("facets.features.uri", "embed.external.uri", "embed.media.external.uri")
        for uri in reach(post, path)
    ]
    identity = first(view, "uri") or (
        f"at://{first(view, 'did')}/app.bsky.feed.post/{first(view, 'commit.rkey')}" if "commit" in view else ""
    )
    user = (
        first(record, "reason.by.handle")
        or first(view, "author.handle", "did", "author.did")
        or identity[5:].partition("/")[0]
    )
    yield Post(
        marked or find_links(text),
        identity,
        user,
        first(record, "reason.indexedAt") or first(post, "createdAt"),
        "Repost" in first(record, "reason.$type"),
        text,
    )


def mastodon(record: Record) -> Iterator[Post]:
    """An activity from an outbox. A boost holds only the address of the post."""
    content = first(record, "object.content")
    text = html.unescape(re.sub(r"<[^<>]*+>", "", re.sub(r"<br ?/?>|</p><p>", "\n", content)))
    identity, when = first(record, "object.id", "id"), first(record, "object.published", "published")
    yield Post(find_links(content), identity, first(record, "actor"), when, record.get("type") == "Announce", text)


def reddit(record: Record) -> Iterator[Post]:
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
    yield Post(marked or find_links(text), first(record, "id"), user, when, "forwarded_from" in record, text)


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
            twitter_v1,
            lambda: (
                "id_str" in keys and keys & {"text", "full_text"} and keys & {"entities", "user", "retweeted_status"}
            ),
        ),
        (twitter_v2, lambda: any("text" in each and _is_v2(each) for each in [record, *objects(record, "data")[:100]])),
        (
            bluesky,
            lambda: first(
                record, "$type", "record.$type", "post.record.$type", "value.$type", "commit.collection"
            ).startswith("app.bsky"),
        ),
        (mastodon, lambda: first(record, "type") in ("Create", "Announce") and "object" in keys),
        (reddit, lambda: "subreddit" in keys and keys & {"selftext", "body", "is_self"}),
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


def _is_v2(tweet: Record) -> bool:
    marks = {
        "edit_history_tweet_ids",
        "referenced_tweets",
        "note_tweet",
        "conversation_id",
        "public_metrics",
        "__twarc",
    }
    return bool(tweet.keys() & marks or objects(tweet, "entities.urls"))
