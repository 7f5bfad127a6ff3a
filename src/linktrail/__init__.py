"""linktrail tells you where your links lead.

The functions are imported when first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linktrail.errors import InputError, LinktrailError
from linktrail.model import Archived, Cleaned, Outcome, Resolved
from linktrail.settings import VERSION

if TYPE_CHECKING:
    from linktrail.api.archive import archive as archive
    from linktrail.api.clean import clean as clean
    from linktrail.api.pages import print_pages as print_pages
    from linktrail.api.resolve import expand as expand
    from linktrail.api.resolve import resolve as resolve
    from linktrail.api.searches import count_searches as count_searches
    from linktrail.urls.combine import combine_paths as combine_paths
    from linktrail.urls.combine import combine_urls as combine_urls
    from linktrail.urls.combine import get_domain as get_domain
    from linktrail.urls.find import find_links as find_links

__version__ = VERSION
_HOMES = {
    "archive": "api.archive",
    "clean": "api.clean",
    "combine_paths": "urls.combine",
    "combine_urls": "urls.combine",
    "count_searches": "api.searches",
    "expand": "api.resolve",
    "find_links": "urls.find",
    "get_domain": "urls.combine",
    "print_pages": "api.pages",
    "resolve": "api.resolve",
}
__all__ = ["Archived", "Cleaned", "InputError", "LinktrailError", "Outcome", "Resolved"]
__all__ += _HOMES


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'linktrail' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"linktrail.{_HOMES[name]}"), name)
        return value
