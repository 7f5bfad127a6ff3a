"""Text for a terminal: aligned, and with nothing in it that a terminal would obey."""

import shutil
from collections.abc import Sequence

from linktrail.text import strip_controls

_GAP = "  "
_NARROWEST = 24


def aligned(columns: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """Rows in columns if they fit the terminal, long cells shortened. Wider rows get a line for each cell."""
    from rich.cells import cell_len, set_cell_size

    table = [[strip_controls(cell) for cell in row] for row in [columns, *rows]]
    widths = [max(cell_len(row[at]) for row in table) for at in range(len(columns))]
    room = shutil.get_terminal_size((120, 24)).columns - len(_GAP) * (len(columns) - 1)
    longest = max(widths)
    while longest > _NARROWEST and sum(min(width, longest) for width in widths) > room:
        longest = min(longest - 1, room)
    if rows and (sum(min(width, longest) for width in widths) > room or (len(rows) == 1 and sum(widths) > room)):
        label = max(map(cell_len, table[0]))
        return "\n".join(
            "".join(
                f"{set_cell_size(name, label)}{_GAP}{cell}\n" for name, cell in zip(table[0], row, strict=True) if cell
            )
            for row in table[1:]
        )

    def fit(cell: str, at: int) -> str:
        width = min(widths[at], longest)
        if cell_len(cell) > width:
            return set_cell_size(cell, width - 1) + "…"
        return cell.rjust(width) if numeric[at] else set_cell_size(cell, width)

    table.insert(1, ["─" * min(width, longest) for width in widths])
    return "".join(_GAP.join(fit(cell, at) for at, cell in enumerate(row)).rstrip() + "\n" for row in table)
