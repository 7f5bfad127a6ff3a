"""Looking into the cache, and thinning it."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from linktrail.model import HopResult, Summary
from linktrail.resolving.database import CacheFile, Observation, cache_path
from linktrail.resolving.freshness import RECOVERED, leaves_site
from linktrail.settings import CacheSettings, PruneSettings
from linktrail.text import counted
from linktrail.timestamps import DAY, format_timestamp
from linktrail.urls.parse import parse


def _kind(result: HopResult) -> str:
    return (
        "failures" if result.transient else "redirects" if result.via else "pages" if result.status < 400 else "errors"
    )


def stats(settings: CacheSettings) -> dict[str, object]:
    path = cache_path(settings.cache)
    kinds: Counter[str] = Counter(dict.fromkeys(("redirects", "pages", "errors", "failures"), 0))
    urls, oldest, latest = 0, math.inf, 0.0
    with closing(CacheFile(path, writing=False)) as file:
        for _, observations in groupby(file, lambda each: each.url):
            urls += 1
            for _, _, result in observations:
                kinds[_kind(result)] += 1
                oldest, latest = min(oldest, result.checked_at), max(latest, result.checked_at)
    facts = {"file": path, "bytes": path.stat().st_size, "urls": urls, "observations": kinds.total(), **kinds}
    facts |= {"oldest": format_timestamp(int(oldest)), "newest": format_timestamp(int(latest))} if urls else {}
    return facts


def prune(settings: PruneSettings) -> Summary:
    """Drop old observations, but no redirect to another site: that may be the only record left of a short link."""
    path = cache_path(settings.cache)
    CacheFile(path, writing=False).close()  # there is nothing to prune in a cache that would first have to be made
    before = time.time() - settings.max_age * DAY
    with closing(CacheFile(path)) as file:
        account = Counter[str]()

        def stale() -> Iterator[Observation]:
            for each in file:
                old = each.result.checked_at < before
                lasting = old and (url := parse(each.url)) is not None and leaves_site(url, each.result)
                lasting = lasting or (old and each.context == RECOVERED and each.result.status < 300)
                account[
                    "kept as redirects to other sites, or copies" if lasting else "removed" if old else "kept as recent"
                ] += 1
                if old and not lasting:
                    yield each

        file.remove(stale())
    return Summary(f"Pruned a cache of {counted(account.total(), 'observation')}.", dict(account))
