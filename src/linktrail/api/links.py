"""The functions on one text or link, which need no network."""

import os
from collections.abc import Sequence

from linktrail.api.arguments import as_text
from linktrail.model import Cleaned
from linktrail.options import StrPath
from linktrail.urls import find
from linktrail.urls.clean import clean_link
from linktrail.urls.rules import load_rules


def find_links(text: str, *, base: str | None = None) -> list[str]:
    """The different links in a text, in order and as written, with HTML and Markdown escapes undone.

    A link that was cut short keeps its `…`. Relative links in markup count only if `base` is given.
    """
    return find.find_links(as_text(text, "find_links", "extract"), base=base)


def clean(url: str, *, rules: StrPath | Sequence[StrPath] = ()) -> Cleaned:
    """A link unwrapped, without its trackers and in parts. Every field is empty if it is not a whole web URL."""
    files = [os.fspath(each) for each in ([rules] if isinstance(rules, str | os.PathLike) else rules)]
    return clean_link(as_text(url, "clean", "clean"), load_rules(files))
