"""What a step gives."""

from collections.abc import Callable
from typing import NamedTuple

from linktrail.model import Summary
from linktrail.tables.relation import Relation


class Step(NamedTuple):
    rows: Relation
    summary: Callable[[], Summary]  # a function, since rows are worked out only when they are needed
