import csv
import io
import os
import subprocess
import sys
import time
import tomllib
from dataclasses import dataclass
from pathlib import Path

import closed_network
import pytest
from hypothesis import settings
from scripted_web import LocalWeb, ScriptedWeb

OPEN = ("--allow-network", "127.0.0.0/8")
FAST = (*OPEN, "--rate", "0")
PAGE = "200 <title>A page</title>"

csv.field_size_limit(1 << 30)
settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    with config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        closed_network.enter()


def cases(file, kind):
    return tomllib.loads((Path(__file__).parent / "cases" / f"{file}.toml").read_text(encoding="utf-8"))[kind]


def outside(name):
    """Public test data that is not ours to ship, from the folder that LINKTRAIL_TEST_DATA names."""
    folder = os.environ.get("LINKTRAIL_TEST_DATA", "")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"LINKTRAIL_TEST_DATA has no {name}")
    return Path(folder, name).resolve()


def lacking(what):
    """Skip a test on a machine that cannot run it, but never in CI."""
    (pytest.fail if os.environ.get("LINKTRAIL_TESTS_COMPLETE") else pytest.skip)(f"needs {what}")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.01)


def hurried(speed):
    """The command on a clock that runs fast. Its name server fails for each name in the file `servfail`, or for `*`."""
    source = f"""
import pathlib, socket, time, linktrail.system as system
def lookup(host):
    if (path := pathlib.Path("servfail")).exists() and {{host, "*"}} & set(path.read_text().split()):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure")
    return system.system_lookup(host)
system.THIS_MACHINE = system.System(lambda: time.perf_counter() * {speed}, lookup)
from linktrail.cli.main import main
main()"""
    return {"program": ("-c", source)}


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return read_rows(self.out)

    def column(self, name):
        return [row[name] for row in self.rows]


class Command:
    """The real command, run in a folder of its own, and once `serve` is called, in a web of its own."""

    def __init__(self, folder):
        self.folder, self.web = folder, None
        self.env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        self.env |= {"XDG_DATA_HOME": str(folder / "data"), "WIN_PD_OVERRIDE_LOCAL_APPDATA": str(folder / "data")}
        self.env |= {"PYTHONUTF8": "1"}

    def serve(self, routes):
        if not closed_network.is_closed():
            lacking("a network namespace")
        (self.folder / ".web").mkdir()
        self.web = ScriptedWeb(self.folder / ".web", routes)
        self.env["SSL_CERT_FILE"] = str(self.folder / ".web/ca.pem")
        return self.web

    def write(self, name, content):
        """Write text, bytes, lines, or rows of CSV, and give the file's name."""
        if isinstance(content, list) and content and not isinstance(content[0], str):
            text = io.StringIO()
            csv.writer(text).writerows(content)
            content = text.getvalue()
        elif isinstance(content, list):
            content = "".join(f"{line}\n" for line in content)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def start(self, *arguments, program=("-m", "linktrail"), **options):
        command = [sys.executable, *program, *map(str, arguments)]
        command = closed_network.with_hosts(self.web.folder, command) if self.web else command
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes | options)

    def __call__(self, *arguments, stdin="", code=0, **options):
        with self.start(*arguments, **options) as process:
            try:
                out, err = process.communicate(stdin if isinstance(stdin, bytes) else stdin.encode(), timeout=90)
            finally:
                process.kill()
        result = Result(process.returncode, (out or b"").decode(), (err or b"").decode())
        assert "Traceback" not in result.err, result.err
        assert result.code == code, result.err
        return result

    def python(self, source):
        """What a program that uses the library prints."""
        return self(program=("-c", f"import linktrail\n{source}")).out.strip()

    def resolve(self, links, *options, **more):
        return self("resolve", self.write("links.txt", list(links)), *options, **more)

    def close(self):
        if self.web:
            self.web.close()


@pytest.fixture
def run(tmp_path):
    command = Command(tmp_path)
    yield command
    command.close()


@pytest.fixture
def site():
    """A story, a redirect to it, and 404 for all else."""
    web = LocalWeb({"/story": "200 <title>A story</title>", "/go": "301 /story"})
    yield web
    web.close()
