"""The entry point, and the one place where errors become sentences and exit codes."""

import errno
import gc
import io
import os
import signal
import sys
import warnings
from contextlib import suppress

import click

from linktrail.cli import archive, cache, links, searches, views
from linktrail.cli.messages import INTERRUPTED, say
from linktrail.errors import InputError, LinktrailError, LinktrailWarning
from linktrail.version import VERSION

_HELP = """Tells you where your links lead.

\b
linktrail demo
linktrail report tweets.csv -o report
linktrail extract tweets.csv | linktrail resolve - | linktrail top - --by domain
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use


app = _Commands(
    "linktrail",
    [
        views.report,
        links.extract,
        links.resolve,
        links.clean,
        links.top,
        views.bookmarks,
        archive.archive,
        archive.captures,
        archive.pages,
        searches.searches,
        cache.group,
        views.demo,
    ],
    help=_HELP,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(VERSION, message="%(prog)s %(version)s")(app)


def _run(arguments: list[str]) -> int:
    try:
        with app.make_context("linktrail", arguments) as context:
            app.invoke(context)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except (LinktrailError, OSError, MemoryError) as error:
        if _is_closed_pipe(error):
            with suppress(OSError):  # or Python complains as it flushes stdout on the way out
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        say(f"linktrail: {_sentence(error)}")
        return 2 if isinstance(error, InputError) else 1
    return 0


def _is_closed_pipe(error: Exception) -> bool:
    as_on_windows = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (as_on_windows and sys.platform == "win32")


def _sentence(error: LinktrailError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "There is too little memory. Close other programs, or split the input."
    if not isinstance(error, OSError):
        return error.in_flags
    if error.errno in (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", None)):
        return "The disk is full. Make room (TMPDIR moves the scratch files), and run this again."
    where = f" ({error.filename2 or error.filename})" if error.filename else ""
    return f"{error.strerror or error}{where}. Check that it can be used and is not open elsewhere, and run this again."


def main() -> None:
    if "_LINKTRAIL_COMPLETE" in os.environ:
        app(prog_name="linktrail")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are cleared away
    warnings.simplefilter("ignore", LinktrailWarning)  # the summary says the same
    gc.set_threshold(100_000, 50, 100)  # rows and chains are many and hold no cycles
    try:
        sys.exit(_run(sys.argv[1:]))
    finally:
        gc.freeze()  # all is written and closed, and a last collection would only take time
