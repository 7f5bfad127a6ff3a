"""Turning settings classes into a command's options, so that each option is declared once."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from linktrail.settings import ReadSettings, Settings, WriteSettings, flag_name

if TYPE_CHECKING:
    from linktrail.tables.relation import Relation
    from linktrail.tables.writing import Output


def command(name: str, argument: str = "", **groups: type[Settings]) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes `arguments`, and an instance of each settings class by its keyword."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**values: Any) -> None:
            made = {
                key: kind(**{each.name: values[each.name] for each in _flags(kind)}) for key, kind in groups.items()
            }
            function(*[values["arguments"]] if argument else [], **made)

        flags = {each.name: each for kind in groups.values() for each in _flags(kind)}
        parameters: list[click.Parameter] = list(map(_option, flags.values()))
        if argument:
            parameters.append(
                click.Argument(["arguments"], nargs=-1, metavar=argument, shell_complete=click.Path().shell_complete)
            )
        return click.Command(name, callback=run, params=parameters, help=function.__doc__)

    return decorate


def _flags(kind: type[Settings]) -> list[Any]:
    """A class's own options come before those that it inherits."""
    order = [name for each in kind.__mro__ for name in inspect.get_annotations(each)]
    return sorted((each for each in fields(kind) if each.metadata["help"]), key=lambda each: order.index(each.name))


def _option(field: Any) -> click.Option:
    about, default = field.metadata, field.default
    flags = [*filter(None, [about["short"]]), flag_name(field.name), field.name]
    if default is False:
        return click.Option(flags, is_flag=True, default=False, help=about["help"])
    if about["metavar"].startswith("["):  # its value may be left out
        return click.Option(flags, is_flag=False, flag_value="auto", metavar=about["metavar"], help=about["help"])
    repeats = isinstance(default, tuple)
    ending = (
        " May be repeated." if repeats else "" if default in (None, "") else f" Default: {about['shown'] or default}."
    )
    kind = click.Path() if about["metavar"] in ("FILE", "DIR", "PREFIX") else click.UNPROCESSED
    return click.Option(
        flags, default=default, multiple=repeats, metavar=about["metavar"], type=kind, help=about["help"] + ending
    )


def inputs(arguments: Sequence[str]) -> Sequence[str]:
    """With none named, a pipe is the input."""
    if not arguments and sys.stdin.isatty():
        raise click.UsageError("Name a file to read, or - for stdin.")
    return arguments or ["-"]


@contextmanager
def table_job(
    arguments: Sequence[str], read: ReadSettings, write: WriteSettings, *, links: bool = True
) -> Iterator[tuple["Relation", "Output"]]:
    """The input and the output of a command that turns one table into another."""
    from linktrail.tables.reading import open_table
    from linktrail.tables.workspace import Workspace
    from linktrail.tables.writing import Output

    with Workspace() as workspace:
        output = Output(write, workspace, arguments)
        yield open_table(inputs(arguments), read, workspace, links=links), output
