"""linktrail tells you where your links lead.

The functions are imported when first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linktrail.errors import InputError, LinktrailError, LinktrailWarning
from linktrail.model import Archived, Cleaned, Outcome, Progress, Resolved, State, Summary
from linktrail.version import VERSION

if TYPE_CHECKING:
    from linktrail.api.archive import archive as archive
    from linktrail.api.archive import print_pages as print_pages
    from linktrail.api.captures import captures as captures
    from linktrail.api.captures import read_capture as read_capture
    from linktrail.api.links import clean as clean
    from linktrail.api.links import find_links as find_links
    from linktrail.api.resolve import expand as expand
    from linktrail.api.resolve import iter_resolve as iter_resolve
    from linktrail.api.resolve import resolve as resolve
    from linktrail.api.searches import count_searches as count_searches
    from linktrail.api.table import Table as Table
    from linktrail.api.table import read as read
    from linktrail.urls.combine import combine_paths as combine_paths
    from linktrail.urls.combine import combine_urls as combine_urls
    from linktrail.urls.combine import get_domain as get_domain

__version__ = VERSION
_HOMES = {
    "Table": "api.table",
    "archive": "api.archive",
    "captures": "api.captures",
    "clean": "api.links",
    "combine_paths": "urls.combine",
    "combine_urls": "urls.combine",
    "count_searches": "api.searches",
    "expand": "api.resolve",
    "find_links": "api.links",
    "get_domain": "urls.combine",
    "iter_resolve": "api.resolve",
    "print_pages": "api.archive",
    "read": "api.table",
    "read_capture": "api.captures",
    "resolve": "api.resolve",
}
__all__ = [
    "Archived",
    "Cleaned",
    "InputError",
    "LinktrailError",
    "LinktrailWarning",
    "Outcome",
    "Progress",
    "Resolved",
    "State",
    "Summary",
]
__all__ += _HOMES


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'linktrail' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"linktrail.{_HOMES[name]}"), name)
        return value
