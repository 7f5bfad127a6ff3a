"""The `demo` command."""

from linktrail.cli.messages import finish, progress_display, say
from linktrail.cli.options import command


@command("demo")
def demo() -> None:
    """Try it on made-up posts, with no internet."""
    from linktrail.demo.run import run_demo

    say("These posts, people and sites are made up. Their web runs on this machine, and your cache is left alone.")
    with progress_display() as watcher:
        run_demo(finish, watcher)
