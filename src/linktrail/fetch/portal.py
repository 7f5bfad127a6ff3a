"""Telling when the answers come from the network that we are on, and not from the web."""

import re

from linktrail.errors import LinktrailError
from linktrail.model import UNREACHABLE, HopResult
from linktrail.redirects.chain import HopRequest
from linktrail.redirects.shapes import looks_short
from linktrail.urls.parse import parse
from linktrail.urls.sites import is_address, site_of

SEVERAL = 3
_MANY_URLS = 10
_MANY_SITES = 25
_SURE_AFTER = 200
# In the host, or as the whole of the path's first segment.
_SIGN_IN = re.compile(
    r"https?://(?:[^/]*?(?:captive|hotspot|wi-?fi|wlan|\b(?:portal|guest|login)\.|\.(?:lan|local)\b)"
    r"|[^/]*/(?:captive\w*|portal|hotspot|wi-?fi|guest|splash|log-?[io]n|sign-?in)(?:[/.]|$))",
    re.IGNORECASE,
)
_PORTAL_TITLE = re.compile(
    r"captive|hotspot|wi-?fi|wlan|guest (?:network|access|portal)|network (?:log|sign|auth)", re.I
)


class NetworkWatch:
    """Suspects a captive portal until some answer shows that the web is there.

    A portal sends every plain-http request to one page. So do a few short links to one story, and so
    the page must look like a sign-in, or ordinary sites must lead there too.
    """

    def __init__(self) -> None:
        self.cleared = False
        self.page = ""
        self._page_site = ""
        self.signs_in = False
        self._urls = 0
        self._sites: set[str] = set()
        self._ordinary_sites: set[str] = set()
        self._unreachable: set[str] = set()

    def see(self, request: HopRequest, result: HopResult, failed_before: bool) -> None:
        if result.failure:
            if result.failure in UNREACHABLE and not failed_before and len(self._unreachable) < _MANY_SITES:
                self._unreachable.add(site_of(request.url.host))
        elif self.cleared:
            # A site that already has a connection may go on answering for a while, so only a page counts.
            self._unreachable = self._unreachable if result.via or not self._unreachable else set()
        else:
            self._weigh(request, result)

    def _weigh(self, request: HopRequest, result: HopResult) -> None:
        site = site_of(request.url.host)
        if site == self._page_site:
            # A page with a real certificate and no sign-in is a story, or where parked domains lead.
            self.signs_in = self.signs_in or bool(_PORTAL_TITLE.search(result.title))
            self.cleared = request.url.scheme == "https" and not result.via and not self.signs_in
            return
        redirect_target = parse(result.redirect_target, request.url.href) if result.redirect_target else None
        if redirect_target and site_of(redirect_target.host) != site:
            page, self._page_site = (
                redirect_target.origin + redirect_target.path,
                self._page_site or site_of(redirect_target.host),
            )
            signs_in = bool(_SIGN_IN.match(page)) or (
                is_address(redirect_target.host) and not is_address(request.url.host)
            )
        else:
            signs_in = result.status == 511 or bool(_PORTAL_TITLE.search(result.title))  # RFC 6585
            page = f"a page that asks for a sign-in ({result.title or result.status})" if signs_in else ""
        if request.url.scheme == "https" or not page or self.page not in ("", page):
            self.cleared = True
            return
        self.page, self.signs_in = page, self.signs_in or signs_in
        self._urls += 1
        self._sites.add(site)
        if not request.short and not looks_short(request.url):
            self._ordinary_sites.add(site)

    @property
    def captive(self) -> bool:
        widespread = len(self._sites) >= SEVERAL or self._urls >= _MANY_URLS
        return not self.cleared and ((widespread and self.signs_in) or len(self._ordinary_sites) >= SEVERAL)

    @property
    def surely_captive(self) -> bool:
        return self._urls >= _SURE_AFTER and self.captive

    def portal_error(self) -> LinktrailError:
        return LinktrailError(
            f"Every plain-http request led to {self.page}, so this network seems to have a captive portal."
            " Nothing was kept. Sign in with a browser and run this again, or if there is no portal, add an https link."
        )

    @property
    def trouble(self) -> str:
        if self.cut_off:
            return "Nothing could be reached, so nothing was kept. Check the network or proxy, and run this again."
        if self.cleared and len(self._unreachable) >= _MANY_SITES:
            return "The last sites all failed, so the network may have gone. Run this again before you use the counts."
        return ""

    @property
    def cut_off(self) -> bool:
        """Whether nothing answered, on several sites that had not failed before."""
        return not self.cleared and not self._urls and len(self._unreachable) >= SEVERAL
