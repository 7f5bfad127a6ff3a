"""Whether what was shared is still there: the one place where that is decided."""

from linktrail.model import GONE_STATUSES, NO_SUCH_HOST, NOT_ASKED, REFUSED, REPLACED, HopResult, Outcome, State

_STATES = {
    Outcome.OK: State.ALIVE,
    **dict.fromkeys(REPLACED, State.ROTTED),
    Outcome.DEAD_SHORT_LINK: State.ROTTED,
    Outcome.NOT_CHECKED: State.UNCHECKED,
    Outcome.TRUNCATED: State.UNCHECKED,
    Outcome.INVALID_URL: State.UNCHECKED,
    Outcome.BLOCKED: State.UNCHECKED,
    Outcome.OTHER_SCHEME: State.UNCHECKED,
}


def state_of(outcome: Outcome, last: HopResult) -> State:
    """Rot needs evidence from the other side. A broken chain is none, since bot checks make those too."""
    if outcome is Outcome.HTTP_ERROR and last.status in GONE_STATUSES:
        return State.ROTTED
    if last.failure == outcome and last.detail.startswith(NOT_ASKED):
        return State.UNCHECKED
    if last.failure == outcome and last.confirmed and last.detail in (NO_SUCH_HOST, REFUSED):
        return State.ROTTED
    return _STATES.get(outcome, State.UNCLEAR)
