"""What an archive has told of rotted links, as chains use it."""

from typing import NamedTuple

from linktrail.redirects.chain import HopKey, HopRequest
from linktrail.urls.parse import Url

ARCHIVED = "archive"  # the `via` of a recovered redirect, and the context of all that was recovered


class Missing(NamedTuple):
    """A URL that an archive may know."""

    url: Url
    short: bool

    @property
    def request(self) -> HopRequest:
        """For what the cache has of it."""
        return HopRequest(HopKey(self.url.requested, ARCHIVED, "GET"), self.url, stored_only=True)
