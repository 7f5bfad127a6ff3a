"""Signs that an answer came from a captive portal or a block page. They are for where no control request can tell."""

import re

from linktrail.model import NETWORK_AUTHENTICATION, HopResult
from linktrail.urls.parse import Url, parse
from linktrail.urls.sites import is_address, site_of

_NETWORK = r"(?:hotspot|wi-?fi|wlan|guest|network|internet)"
_SIGN_IN = r"(?:log[- ]?[io]n|sign[- ]?in|portal|authentication|anmeldung)"
_PORTAL_TITLE = re.compile(rf"\bcaptive portal\b|\b{_NETWORK}[- ]{_SIGN_IN}(?: required| page)?$", re.IGNORECASE)
_PORTAL_HOST = re.compile(r"(?:captive\w*|hotspot|wi-?fi|wlan|portal|guest|login|gateway)\.[^.]++\.")
_PORTAL_PATH = re.compile(
    r"/(?:captive\w*|portal|hotspot|wi-?fi|guest|splash|log-?[io]n|sign-?in)(?:[/.]|$)", re.IGNORECASE
)
_LOCAL_HOST = re.compile(r"[^.]++$|.*\.(?:lan|local|home\.arpa)$")
_BLOCK_PATH = re.compile(
    r"(?:/[\w-]*+)?/(?:blocked|block-?page|banned|(?:access-?)?denied|sorry|captcha|rate-?limit\w*|too-?many-?requests)"
    r"(?:/index)?(?:\.\w{2,4})?/?",
    re.IGNORECASE,
)


def off_site_target(url: Url, result: HopResult) -> Url | None:
    target = parse(result.redirect_target, url.href) if result.redirect_target else None
    return target if target and site_of(target.host) != site_of(url.host) else None


def asks_to_sign_in(result: HopResult) -> bool:
    """Whether a page asks for a sign-in to the network."""
    return result.status == NETWORK_AUTHENTICATION or _PORTAL_TITLE.search(result.title) is not None


def portal_signs(source: Url, target: Url) -> int:
    """How much a redirect's target looks like a portal: 0, 1 (as a real page may), or 2."""
    if _LOCAL_HOST.match(target.host) or (is_address(target.host) and not is_address(source.host)):
        return 2
    return bool(_PORTAL_HOST.match(target.host)) + bool(_PORTAL_PATH.match(target.path))


def is_block_page(url: Url) -> bool:
    return _BLOCK_PATH.fullmatch(url.path) is not None


def looks_intercepted(source: Url, target: Url, landing: HopResult | None) -> bool:
    """Whether a redirect that was never screened may be a portal's, or lead to a block page."""
    if is_block_page(target):
        return True
    return source.scheme == "http" and (portal_signs(source, target) > 0 or bool(landing and asks_to_sign_in(landing)))
