"""Turning settings classes into a command's options, so that each option is declared once."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from linktrail.options import Declared, Settings, declared, flag_name

if TYPE_CHECKING:
    from linktrail.api.table import Table

Keywords = dict[str, Any]


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Of an option that is given twice, click would silently take the last."""
        given = [] if ctx.resilient_parsing else self.make_parser(ctx).parse_args(list(args))[2]
        for parameter, times in Counter(given).items():
            if times > 1 and isinstance(parameter, click.Option) and not parameter.multiple:
                raise click.UsageError(f"{parameter.opts[-1]} was given twice. Give it once.", ctx)
        return super().parse_args(ctx, args)


def command(name: str, argument: str = "", **groups: type[Settings]) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes `arguments`, and under each keyword the options of that class."""
    flags = {key: [each for each in declared(kind) if each.option.help] for key, kind in groups.items()}

    def decorate(function: Callable[..., None]) -> click.Command:
        @wraps(function)
        def run(**values: Any) -> None:
            given = {key: {each.name: values[each.name] for each in group} for key, group in flags.items()}
            for key, kind in groups.items():
                kind(**given[key])  # refuses a bad value before stdin is read
            function(*[values["arguments"]] if argument else [], **given)

        different = {each.name: each for group in flags.values() for each in group}
        parameters: list[click.Parameter] = list(map(_option, different.values()))
        if argument:
            parameters.append(
                click.Argument(["arguments"], nargs=-1, metavar=argument, shell_complete=click.Path().shell_complete)
            )
        return _Command(name, callback=run, params=parameters, help=function.__doc__)

    return decorate


def _option(field: Declared) -> click.Option:
    option, default = field.option, field.default
    flags = [*filter(None, [option.short]), flag_name(field.name), field.name]
    if option.is_flag:
        return click.Option(flags, is_flag=True, default=False, help=option.help)
    if option.bare:
        return click.Option(flags, is_flag=False, flag_value=option.bare, metavar=option.metavar, help=option.help)
    usual = "" if default in (None, "") else f" Default: {option.shown_default or default}."
    return click.Option(
        flags,
        default=default,
        multiple=option.repeats,
        metavar=option.metavar,
        type=click.Path() if option.is_path else click.UNPROCESSED,
        help=option.help + (" May be repeated." if option.repeats else usual),
    )


def inputs(arguments: Sequence[str]) -> Sequence[str]:
    """With none named, a pipe is the input."""
    if not arguments and sys.stdin.isatty():
        raise click.UsageError("Name a file to read, or - for stdin.")
    return arguments or ["-"]


def read(arguments: Sequence[str], options: Keywords, *, copy: bool = True) -> "Table":
    """A command that makes no request is over too soon to need a `copy` of a file that may grow."""
    from linktrail.api import table
    from linktrail.parallel import cores

    reading = {
        name: options[name]
        for name in ("column", "encoding", "sheet", "source_column", "base", "likes")
        if name in options
    }
    return table.read(inputs(arguments), copy=copy, workers=cores(), **reading)
