"""Tweets, in each form that X and the tools for it have saved them.

Links that the platform has expanded win over those in the text. A post's own address and its own media are no shares.
"""

import re
from collections.abc import Iterator

from linktrail.tables.exports.fields import Post, Record, first, objects
from linktrail.timestamps import format_timestamp
from linktrail.urls.find import find_links, unescape_references

_OWN_MEDIA = re.compile(
    r"(?:https?://)?(?:pic\.(?:twitter|x)\.com/|(?:twitter|x)\.com/\w+/status/\d+/(?:photo|video)/)"
)


def tweet_links(text: str, entities: list[Record], media: list[Record], own_id: str) -> list[str]:
    """The links of the text, each replaced by its entity's expansion, and then those that only an entity has."""
    expanded = {first(each, "url"): "" for each in media}
    for entity in entities:
        link = first(entity, "unwound.url", "unwound_url", "expanded_url", "url")
        own = "media_key" in entity or link.endswith(f"/status/{own_id}")
        expanded[first(entity, "url") or link] = "" if own else link
    written = find_links(text)
    if entities:  # then a bare name that has no entity was not a link on the platform
        written = [link for link in written if "://" in link or link in expanded]
    links = [*(expanded.get(link, link) for link in written), *expanded.values()]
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
