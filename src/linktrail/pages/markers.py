"""Looking for the signs that only a response's headers or markup show."""

from collections.abc import Sequence

from linktrail.pages.head import SMALL_PAGE
from linktrail.pages.in_page import visible_text
from linktrail.urls.signs import Sign

_START = 4000  # bytes of a page that is not small
_LITTLE_TEXT = 1500  # letters


def signs_shown(signs: Sequence[Sign], folded_head: bytes, page: bytes) -> list[Sign]:
    """An article that merely tells of a marker has it in its text, and has much text."""
    start = page if len(page) < SMALL_PAGE else page[:_START]
    shown, text = [], None
    for sign in signs:
        if any(map(folded_head.__contains__, sign.header_starts)):
            shown.append(sign)
        for marker in sign.marker_bytes if page else ():
            if marker in start:
                text = visible_text(page) if text is None else text
                if len(text) < _LITTLE_TEXT and (sign.in_text or not _is_told_of(marker, page, text)):
                    shown.append(sign)
    return list({sign.name: sign for sign in shown}.values()) if shown else shown


def _is_told_of(marker: bytes, page: bytes, text: str) -> bool:
    """Whether it stands in the text, or in a link that a reader may follow."""
    before = page[: page.index(marker)]
    return marker.decode() in text or before[before.rfind(b"<") :][:3].lower() == b"<a "
