"""The times in logs."""

from datetime import UTC, datetime
from functools import lru_cache

from linktrail.timestamps import parse_timestamp


@lru_cache(maxsize=1024)
def log_time(raw: bytes) -> datetime | None:
    """A time with the log's own offset. One without any is taken as UTC, as W3C logs have it."""
    timestamp = parse_timestamp(raw.decode("latin-1").strip("[] "))
    return timestamp and timestamp.replace(tzinfo=timestamp.tzinfo or UTC, microsecond=0)
