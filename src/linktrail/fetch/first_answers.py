"""A run whose first answers are all alike. It has no control to request, so only signs can show a captive portal."""

from collections.abc import Callable, Sequence

from linktrail.errors import LinktrailError
from linktrail.fetch.replies import Reply, Requester
from linktrail.fetch.streak import FEW, MANY
from linktrail.redirects.chain import HopKey, HopRequest
from linktrail.redirects.interception import asks_to_sign_in, off_site_target, portal_signs
from linktrail.redirects.shapes import looks_short
from linktrail.urls.sites import site_of


class FirstAnswers:
    def __init__(self, requester: Requester, may_look: bool) -> None:
        """`may_look`: the page that they lead to may be requested."""
        self._requester, self._may_look = requester, may_look

    def check(self, alike: Sequence[Reply], cleared: Callable[[], None]) -> None:
        """Raise if these plain-http answers are a portal's. Short links to one story are alike too."""
        last, urls = alike[-1], [each.request.url for each in alike]
        sites = {site_of(url.host) for url in urls}
        if not (target := off_site_target(last.request.url, last.result)):
            if len(sites) >= FEW and asks_to_sign_in(last.result):
                raise _portal_error(last)
            return cleared()
        if len(sites) < FEW and len(alike) < MANY:
            return cleared()
        ordinary = {
            site_of(each.request.url.host)
            for each in alike
            if not (each.request.short or looks_short(each.request.url))
        }
        signs = portal_signs(last.request.url, target)
        if signs > 1 or (signs and len(sites) >= FEW) or (len(ordinary) >= FEW and target.scheme == "http"):
            raise _portal_error(last)

        if not self._may_look:
            return cleared()

        def landed(reply: Reply) -> None:
            if asks_to_sign_in(reply.result):
                raise _portal_error(last)
            cleared()

        return self._requester.control(HopRequest(HopKey(target.requested, "", "GET"), target), landed)


def _portal_error(reply: Reply) -> LinktrailError:
    return LinktrailError(
        f"Every plain-http request got {reply.description}, so this network seems to have a captive portal."
        " Nothing was kept. Sign in with a browser and run this again, or if there is no portal, add an https link."
    )
