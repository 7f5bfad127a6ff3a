"""Write docs/reference.md from --help."""

from pathlib import Path

import click

from linktrail.cli.main import app

PAGE = Path(__file__).parent.parent / "docs/reference.md"


def sections(command: click.Command, parent: click.Context | None) -> str:
    context = click.Context(command, parent, command.name, terminal_width=110, help_option_names=["-h", "--help"])
    children = command.commands.values() if isinstance(command, click.Group) else ()
    own = f"\n## {context.command_path}\n\n```\n{command.get_help(context)}\n```\n"
    return own + "".join(sections(child, context) for child in children)


def page() -> str:
    return "# Reference\n\nMade from `--help` by `scripts/reference.py`.\n" + sections(app, None)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
