"""What X's archive keeps apart from its posts: their author, and the whole of long ones."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from linktrail.tables.exports.fields import Post, first, objects
from linktrail.tables.exports.twitter import tweet_links

_NO_WORDS = re.compile(r"https?://\S*|@\w+|&\w+;|\W")
_START = 80  # letters that a long post shares with its cut form


def _start(text: str) -> str:
    return _NO_WORDS.sub("", text)[:_START]


class XArchive:
    def __init__(self) -> None:
        self._user = ""
        self._notes: dict[str, list[Post]] = {}

    def learn(self, records: Iterable[Any]) -> None:
        for record in records:
            self._user = first(record, "account.username") or self._user
            for note in objects(record, "noteTweet"):
                text = first(note, "core.text")
                urls = [
                    {"url": first(each, "shortUrl", "url"), "expanded_url": first(each, "expandedUrl")}
                    for each in objects(note, "core.urls")
                ]
                post = Post(
                    tweet_links(text, urls, [], ""),
                    first(note, "noteTweetId"),
                    "",
                    first(note, "createdAt"),
                    False,
                    text,
                )
                self._notes.setdefault(_start(text), []).append(post)

    def completed(self, post: Post) -> Post:
        """A note does not name its post, and is known by how it starts."""
        notes = self._notes.get(_start(post.text)) if "…" in post.text and not post.is_repost else None
        if notes:
            note = notes.pop(0)
            post = post._replace(links=note.links or post.links, text=note.text)
        return post._replace(user=post.user or self._user)

    def lone_notes(self) -> Iterator[Post]:
        """Those whose posts were not met."""
        notes, self._notes = self._notes, {}
        return (note._replace(user=self._user) for alike in notes.values() for note in alike)
