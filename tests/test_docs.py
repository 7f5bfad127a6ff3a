"""The manual's examples, run as they are written."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from conftest import FAST

from linktrail.urls.rules import Rules

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
WEB = {
    "https://bit.ly/flood": "301 https://www.gazette.example/flood",
    "https://www.gazette.example/robots.txt": "404 None",
    "https://www.gazette.example/*": "200 <title>The flood</title>",
    "https://youtu.be/*": "303 https://www.youtube.com/watch?v=dQw4w9WgXcQ",
    "https://www.youtube.com/*": "200 <title>A video</title>",
}


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name)
def test_console_examples(run, page):
    """`cat` of a file that is not there yet writes it."""
    run.serve(WEB)
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE):
        program, *arguments = shlex.split(command)
        if program == "linktrail":
            assert run(*arguments, *FAST * (arguments[0] in ("resolve", "archive", "report", "bookmarks"))).out == shown
        elif (run.folder / arguments[0]).exists():
            assert run.read(arguments[0]) == shown
        else:
            run.write(arguments[0], shown)


def test_library_examples(run):
    run.serve(WEB)
    source = f"""
import doctest, functools
for name in ("expand", "resolve", "iter_resolve", "archive"):
    setattr(linktrail, name, functools.partial(getattr(linktrail, name), allow_network="127.0.0.0/8"))
linktrail.Table.resolve = functools.partialmethod(linktrail.Table.resolve, allow_network="127.0.0.0/8")
print(doctest.testfile({str(ROOT / "docs/library.md")!r}, module_relative=False))"""
    examples = (ROOT / "docs/library.md").read_text("utf-8").count(">>> ")
    assert run.python(source) == f"TestResults(failed=0, attempted={examples})"


def test_example_rules_load(tmp_path):
    (tmp_path / "rules.toml").write_text("".join(block for page in PAGES for block in blocks(page, "toml")))
    rules = Rules([tmp_path / "rules.toml"])
    assert (bool(rules.host("go.example.org").shortener), rules.spellings["colour"]) == (True, "color")


def test_the_reference_is_made_from_todays_help():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == runpy.run_path(str(ROOT / "scripts/reference.py"))[
        "page"
    ]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_our_options_exist(page):
    text = page.read_text("utf-8")
    assert [target for target in re.findall(r"\]\(([\w./-]+)", text) if not (page.parent / target).exists()] == []
    typed = {
        flag for line in re.findall(r"(?<![\w/])linktrail [^`#\n]*", text) for flag in re.findall(r"--[a-z-]+", line)
    }
    assert typed <= set(re.findall(r"--[a-z-]+", (ROOT / "docs/reference.md").read_text("utf-8")))


def test_shell_completion(run):
    run.env |= {"_LINKTRAIL_COMPLETE": "bash_complete", "COMP_WORDS": "linktrail resolve --off", "COMP_CWORD": "2"}
    assert run().out.split() == ["plain,--offline"]
