"""Looking for the signs that only a response's headers or markup show."""

from linktrail.pages.head import SMALL_PAGE
from linktrail.pages.in_page import visible_text
from linktrail.urls.signs import HostSigns, Sign

_START = 2000  # bytes of a page that is not small
_LITTLE_TEXT = 1500  # letters


def signs_shown(signs: HostSigns, folded_head: bytes, page: bytes) -> list[Sign]:
    """An article that merely tells of a marker has it in its text, and has much text."""
    start = page if len(page) < SMALL_PAGE else page[:_START]
    shown = [sign for header, sign in signs.headers if folded_head.find(header) >= 0]
    found = [(marker, sign) for marker, sign in signs.markers if start.find(marker) >= 0] if page else []
    if found and len(text := visible_text(page)) < _LITTLE_TEXT:
        shown += [sign for marker, sign in found if sign.in_text or not _is_told_of(marker, page, text)]
    return shown and list(dict.fromkeys(shown))


def _is_told_of(marker: bytes, page: bytes, text: str) -> bool:
    """Whether it stands in the text, or in a link that a reader may follow."""
    before = page[: page.index(marker)]
    return marker.decode() in text or before[before.rfind(b"<") :][:3].lower() == b"<a "
