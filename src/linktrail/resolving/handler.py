"""The response handler of `resolve`, which has the start of each page in memory."""

from linktrail.fetch.handler import read_response
from linktrail.model import HopResult
from linktrail.net.messages import Response
from linktrail.redirects.chain import HopRequest
from linktrail.urls.rules import Rules


def handle_response(rules: Rules, request: HopRequest, response: Response) -> HopResult:
    return read_response(request, response, b"".join(response.chunks), rules)
