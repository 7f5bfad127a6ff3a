"""Whether what was shared is still there: the one place where that is decided."""

from linktrail.model import GONE_STATUSES, Outcome, State

_STATES = {
    Outcome.OK: State.ALIVE,
    Outcome.MOVED_TO_HOME: State.ROTTED,
    Outcome.DEAD_SHORT_LINK: State.ROTTED,
    Outcome.DNS_ERROR: State.ROTTED,
    Outcome.CONNECT_ERROR: State.ROTTED,
    Outcome.LOOP: State.ROTTED,
    Outcome.TOO_MANY_REDIRECTS: State.ROTTED,
    Outcome.BAD_REDIRECT: State.ROTTED,
    Outcome.NOT_CHECKED: State.UNCHECKED,
    Outcome.TRUNCATED: State.UNCHECKED,
    Outcome.INVALID_URL: State.UNCHECKED,
    Outcome.BLOCKED: State.UNCHECKED,
    Outcome.OTHER_SCHEME: State.UNCHECKED,
}


def state_of(outcome: Outcome, status: int) -> State:
    if outcome is Outcome.HTTP_ERROR and status in GONE_STATUSES:
        return State.ROTTED
    return _STATES.get(outcome, State.UNCLEAR)
