"""The times in logs."""

import re
from datetime import UTC, datetime
from functools import lru_cache

_MONTHS = {
    name: f"{at:02}"
    for at, name in enumerate(("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"), 1)
}
_APACHE = re.compile(r"(\d\d?)[/ -]([A-Za-z]{3})[/ -](\d{4})(?:[: ](\d\d:\d\d:\d\d) ?([-+]\d{4})?)?")


@lru_cache(maxsize=1024)
def log_time(raw: bytes) -> datetime | None:
    """A time with the log's own offset. One without any is taken as UTC, as W3C logs have it."""
    text = raw.decode("latin-1").strip("[] ")
    try:
        if match := _APACHE.match(text):
            day, month, year, clock, offset = match.groups("")
            text = f"{year}-{_MONTHS[month.lower()]}-{day:0>2}T{clock or '00:00'}{offset}"
        elif re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC).replace(microsecond=0)
        moment = datetime.fromisoformat(text)
    except (ValueError, KeyError, OverflowError, OSError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0)
