"""linktrail tells you where your links lead.

The functions are imported when first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linktrail.errors import InputError, LinktrailError
from linktrail.model import Cleaned, Outcome, Resolved
from linktrail.settings import VERSION

if TYPE_CHECKING:
    from linktrail.jobs.clean import clean
    from linktrail.jobs.resolve import expand, resolve
    from linktrail.urls.find import find_links

__version__ = VERSION
__all__ = ["Cleaned", "InputError", "LinktrailError", "Outcome", "Resolved", "clean", "expand", "find_links", "resolve"]
_HOMES = {"clean": "jobs.clean", "expand": "jobs.resolve", "find_links": "urls.find", "resolve": "jobs.resolve"}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'linktrail' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"linktrail.{_HOMES[name]}"), name)
        return value
