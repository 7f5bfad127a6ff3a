"""Parquet files."""

import shutil

from linktrail.errors import InputError
from linktrail.files import Source
from linktrail.tables import names
from linktrail.tables.frames import text_sql
from linktrail.tables.relation import Part
from linktrail.tables.workspace import UnreadableError, Workspace, path_sql


def read_parquet(source: Source, workspace: Workspace, *, copy: bool) -> Part:
    path = shutil.copyfile(source.path, workspace.scratch()) if copy else source.path
    scan = f"read_parquet({path_sql(path)}, hive_partitioning = false)"
    try:
        described = {name: kind for name, kind, *_ in workspace.rows(f"DESCRIBE SELECT * FROM {scan}")}
        rows = workspace.value(f"SELECT count(*) FROM {scan}")
    except UnreadableError:
        raise InputError(f"{source.name} is cut short or is not Parquet. Get a whole copy.") from None
    cells = (f"{text_sql(f'#{at + 1}', kind)} AS c{at}" for at, kind in enumerate(described.values()))
    return Part(names.distinct(list(described)), f"(SELECT {', '.join(cells)} FROM {scan})", rows)
