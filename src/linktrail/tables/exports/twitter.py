"""Tweets, in each form that X and the tools for it have saved them.

Links that the platform has expanded win over those in the text. A post's own address and its own media are no shares.
"""

import re
from collections.abc import Iterator, Sequence

from linktrail.tables.exports.fields import Post, Record, first, objects
from linktrail.timestamps import format_timestamp
from linktrail.urls.find import find_links, unescape_references

_OWN_MEDIA = re.compile(
    r"(?:https?://)?(?:pic\.(?:twitter|x)\.com/|(?:twitter|x)\.com/\w+/status/\d+/(?:photo|video)/)"
)
_EXPANDED = ("expanded_url", "url")
_UNWOUND = ("unwound.url", "unwound_url", *_EXPANDED)


def tweet_links(text: str, entities: list[Record], media: list[Record], own_id: str) -> list[str]:
    """The links of the text, each replaced by its entity's expansion, and then those that only an entity has."""
    expanded = {first(each, "url"): "" for each in media} if media else {}
    for entity in entities:
        link = first(entity, *(_UNWOUND if "unwound" in entity or "unwound_url" in entity else _EXPANDED))
        own = "media_key" in entity or link.endswith(f"/status/{own_id}")
        expanded[first(entity, "url") or link] = "" if own else link
    links = list(expanded.values())
    if not entities or "://" in text:  # where there are entities, a bare name that has none was no link on the platform
        written = find_links(text)
        links[:0] = [expanded.get(link, link) for link in written if not entities or "://" in link or link in expanded]
    return [link for link in links if link and not _OWN_MEDIA.match(link)]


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
    if "includes" not in record and "text" in record:
        yield _v2_post(record, {}, {})
        return
    users = {first(user, "id"): first(user, "username") for user in objects(record, "includes.users")}
    included = {first(tweet, "id"): tweet for tweet in objects(record, "includes.tweets")}
    for tweet in objects(record, "data") if "text" not in record else [record]:
        yield _v2_post(tweet, users, included)


def _v2_post(tweet: Record, users: dict[str, str], included: dict[str, Record]) -> Post:
    original, is_repost = tweet, False
    for each in objects(tweet, "referenced_tweets") if "referenced_tweets" in tweet else ():
        if each.get("type") == "retweeted":
            whole = each if "text" in each else included.get(first(each, "id"), {})
            original, is_repost = whole if "text" in whole and original is tweet else original, True
    if "note_tweet" in original:
        text = first(original, "note_tweet.text", "text")
        entities = objects(original, "note_tweet.entities.urls", "entities.urls")
    else:
        text, entities = first(original, "text"), objects(original, "entities.urls")
    user = first(tweet.get("author"), "username") or users.get(first(tweet, "author_id")) or first(tweet, "author_id")
    identity = first(tweet, "id")
    links = tweet_links(text, entities, [], identity if original is tweet else first(original, "id"))
    return Post(links, identity, user, first(tweet, "created_at"), is_repost, unescape_references(text))


def twitter(record: Record) -> Iterator[Post]:
    """A collection that ran for years has both versions."""
    return (twitter_v1 if "id_str" in record or "full_text" in record else twitter_v2)(record)


def x_post(record: Record) -> Iterator[Post]:
    for tweet in objects(record, "tweet"):
        yield from twitter_v1(tweet)


def x_like(record: Record) -> Iterator[Post]:
    identity, text = first(record, "like.tweetId"), first(record, "like.fullText")
    yield Post(find_links(text), identity, "", time_in_id(identity), False, unescape_references(text))


def time_in_id(identity: str) -> str:
    """A like has no date, but a tweet's id has held its time since November 2010."""
    if not (identity.isdecimal() and 15 <= len(identity) <= 19):
        return ""
    return format_timestamp(((int(identity) >> 22) + 1288834974657) // 1000)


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


def is_v2(tweet: Record) -> bool:
    marks = {
        "edit_history_tweet_ids",
        "referenced_tweets",
        "note_tweet",
        "conversation_id",
        "public_metrics",
        "__twarc",
    }
    return bool(tweet.keys() & marks or objects(tweet, "entities.urls"))


def _below(parents: str, paths: Sequence[str]) -> list[str]:
    return [f"{parent}.{path}" for parent in parents.split() for path in paths]


_LINKS = _below("entities.urls", [*_UNWOUND, "media_key"])
_V1_TEXT = ["full_text", "text", *_LINKS, *_below("entities.media extended_entities.media", ["url"])]
_V1 = ["id_str", "id", *_V1_TEXT, *_below("extended_tweet", _V1_TEXT)]
_V2 = ["id", "text", *_LINKS, *_below("note_tweet", ["text", *_LINKS])]
_V2_OWN = [*_V2, "created_at", "author_id", "author.username", *_below("referenced_tweets", ["type", *_V2])]
# All that `twitter` looks at, which is a small part of a tweet. `visibility` shows another platform's private post.
TWEET_PATHS = [
    *_V1,
    *_below("retweeted_status", _V1),
    *_V2_OWN,
    *_below("data", _V2_OWN),
    *_below("includes.tweets", _V2),
    *("user.screen_name", "user.id_str", "user_id_str", "includes.users.id", "includes.users.username", "visibility"),
]


def has_tweets(record: Record) -> bool:
    return "text" in record or "full_text" in record or ("includes" in record and bool(first(record, "data.text")))
