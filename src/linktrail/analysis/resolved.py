"""The columns of a resolved table, as SQL. It may be a file from any release."""

from linktrail.model import NOT_ASKED, HopResult, Outcome, State
from linktrail.redirects.state import state_of
from linktrail.redirects.wall_rules import unchecked_host
from linktrail.tables import names
from linktrail.tables.cells import literal
from linktrail.tables.relation import Relation


def is_resolved(table: Relation) -> bool:
    return bool(table.find("longurl") and table.find("outcome"))


def result_sql(table: Relation, name: str) -> str:
    return table.find(name) or "NULL::VARCHAR"


def shared_link_sql(table: Relation) -> str:
    ours = [table.require("longurl"), table.find("clean_url")]
    links = [cell for cell in table.all_usual(names.LINK) if cell not in ours]
    return table.link or f"coalesce({', '.join([*links, table.require('longurl')])})"


def state_sql(table: Relation) -> str:
    """Each row's state. One that has none is given that of its outcome and status."""
    outcome, state = f"lower({table.require('outcome')})", f"lower({result_sql(table, 'state')})"
    status = f"coalesce(try_cast({result_sql(table, 'status')} AS DOUBLE), 0)"
    states = tuple(map(str, State))
    lacking = f"SELECT DISTINCT {outcome}, {status} FROM {table.sql} WHERE coalesce({state}, '') NOT IN {states}"
    cases = (
        f"WHEN {outcome} = {literal(name)} AND {status} = {code}"
        f" THEN '{state_of(Outcome(name), HopResult(status=int(code)))}'"
        for name, code in table.workspace.rows(lacking)
        if name in list(Outcome) and 0 <= code < 1000
    )
    return f"CASE WHEN {state} IN {states} THEN {state} {' '.join(cases)} ELSE '{State.UNCLEAR}' END"


def unfinished_sql(table: Relation) -> str:
    """Whether another run would have to finish a row: it was turned away, or not asked though it could have been."""
    outcome, chain = f"lower({table.require('outcome')})", f"coalesce({result_sql(table, 'chain')}, '')"
    return f"""({outcome} = '{Outcome.RATE_LIMITED}' OR contains({chain}, ': {NOT_ASKED}')
        OR ({outcome} = '{Outcome.NOT_CHECKED}' AND NOT ends_with({chain}, '(rule: {unchecked_host.__name__})')))"""


def shared_url_sql(table: Relation, chosen: str | None) -> str | None:
    """The page that each link was meant to lead to, which may since have moved."""
    return table.find("shared_url") if not chosen or table.find(chosen) == table.find("longurl") else None
