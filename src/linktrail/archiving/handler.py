"""The response handler of `archive`. A result comes with the exchange to store, or with the rules of a robots.txt."""

from linktrail.archiving.robots import MAX_ROBOTS, read_robots
from linktrail.fetch.handler import page_start, read_response
from linktrail.model import CHALLENGE, TURNED_AWAY, HopResult, Outcome
from linktrail.net.messages import Response
from linktrail.redirects.chain import HopRequest
from linktrail.urls.rules import Rules
from linktrail.warc.records import without_cookies
from linktrail.warc.writer import Exchange


class ArchiveHandler:
    def __init__(self, rules: Rules, user_agent: str) -> None:
        self._rules, self._user_agent = rules, user_agent

    def __call__(self, request: HopRequest, response: Response) -> HopResult:
        return self._robots(request, response) if request.for_robots else self._page(request, response)

    def _robots(self, request: HopRequest, response: Response) -> HopResult:
        start = response.decoded_start(MAX_ROBOTS)
        result = read_response(request, response, start, self._rules)
        response.discard()
        if not 200 <= result.status < 300:
            return result
        if response.cut in ("time", "disconnect"):
            return result._replace(failure=Outcome.BAD_RESPONSE)  # the lost lines may forbid more
        whole_lines = start.rpartition(b"\n")[0] if len(start) >= MAX_ROBOTS else start
        return result._replace(attachment=read_robots(whole_lines, self._user_agent))

    def _page(self, request: HopRequest, response: Response) -> HopResult:
        result, url = read_response(request, response, page_start(response), self._rules), request.url
        if response.body is None or request.for_session:
            response.discard()
            return result
        challenge = result.detail in (CHALLENGE, TURNED_AWAY) or self._rules.is_challenge(result.title)
        # A page's relative redirect was made whole from its URL, and so has any password of that.
        target = result.redirect_target.replace(f"//{url.authority}/", f"//{url.origin.partition('//')[2]}/")
        exchange = Exchange(
            url=url.origin + url.target,
            at=result.checked_at - response.seconds,
            address=response.address,
            request=response.sent,
            status=result.status,
            head=without_cookies(response.head) if request.private else response.head,
            body=response.body,
            cut=response.cut,
            redirect_target="" if challenge else target,
            cookie_hosts=result.cookie_hosts,
            challenge=challenge,
        )
        return result._replace(attachment=exchange)
