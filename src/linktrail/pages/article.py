"""A page's article, without its menus and comments. trafilatura does the work, and is an extra."""

import warnings
from importlib.util import find_spec
from typing import NamedTuple

from linktrail.errors import InputError
from linktrail.pages.head import page_codec, page_text

# The wider search takes any date that it meets, such as a copyright's year, and a guess must not pass for a date.
_DATES = {"extensive_search": False, "original_date": True}


class Article(NamedTuple):
    headline: str = ""
    published: str = ""
    author: str = ""
    text: str = ""


def require_extractor() -> None:
    if not find_spec("trafilatura"):
        raise InputError("--text needs trafilatura. In linktrail's folder, run: pip install '.[text]'")


def read_article(url: str, content_type: bytes, body: bytes) -> Article:
    with warnings.catch_warnings(action="ignore"):  # about its downloader, which we do not use
        from trafilatura import bare_extraction
        from trafilatura.settings import Document

    page = page_text(body, page_codec(body, content_type))
    found = bare_extraction(page, url, include_comments=False, with_metadata=True, date_extraction_params=dict(_DATES))
    if not isinstance(found, Document):
        return Article()
    return Article(found.title or "", found.date or "", found.author or "", found.text or "")
