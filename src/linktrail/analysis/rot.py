"""How much has rotted: always as a part of what was checked, in different pages and in shares."""

from linktrail.findings import RotRow
from linktrail.model import Outcome, State
from linktrail.tables.workspace import Workspace

_STATES = (f"!= '{State.UNCHECKED}'", *(f"= '{state}'" for state in (State.ROTTED, State.UNCLEAR, State.UNCHECKED)))
_GROUPS = {
    "all": ("''", "1"),
    "cause": (
        f"CASE WHEN page_state = '{State.ROTTED}' THEN replace(cause, '{Outcome.HTTP_ERROR}', '404 or 410') END",
        "2 DESC, 1",
    ),
    "year": ("year(posted)::VARCHAR", "1"),
    "site": ("domain", "6 DESC, 1"),
}


def rot_rows(workspace: Workspace, shares: str) -> dict[str, list[RotRow]]:
    """`shares` has each share's `url_key`, `domain` and `posted`, and its page's `page_state` and `cause`."""
    figures = [
        f"{count} FILTER (page_state {test})" for count in ("count(DISTINCT url_key)", "count(*)") for test in _STATES
    ]
    rows = {}
    for by, (name, order) in _GROUPS.items():
        named = f"(SELECT url_key, page_state, {name} AS grouped FROM {shares}) WHERE grouped IS NOT NULL"
        query = f"SELECT grouped, {', '.join(figures)} FROM {named} GROUP BY 1 ORDER BY {order}"
        rows[by] = [RotRow(by, *row) for row in workspace.rows(query)]
    rows["all"] = rows["all"] or [RotRow("all", "", 0, 0, 0, 0, 0, 0, 0, 0)]
    return rows
