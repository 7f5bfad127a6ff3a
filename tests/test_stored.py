"""What earlier releases stored, and what killed or rival runs leave."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import FAST, PAGE, read_rows, wait_until

STORED = Path(__file__).parent / "stored"
SHORT = "https://sho.example/a"


def restore(run, number, name="c.db"):
    shutil.copytree(STORED / f"format-{number}", run.folder, dirs_exist_ok=True)
    (run.folder / name).parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(run.folder / name)) as db:
        db.executescript(run.read("cache.sql"))


def sql(run, statement, name="c.db"):
    with closing(sqlite3.connect(run.folder / name)) as db, db:
        return db.execute(statement).fetchall()


def assert_whole(run, cache, **options):
    sample = read_rows(run.read("export.csv"))
    rows = run("cache", "export", "--all", "--cache", cache, **options).rows
    assert [{name: row[name] for name in sample[0]} for row in rows] == sample != []
    [row] = run.resolve([SHORT], "--offline", "--cache", cache, **options).rows
    assert (row["longurl"], row["title"]) == ("https://paper.example/a", "A page")


@pytest.mark.parametrize("number", [1, 2])
def test_a_cache_and_its_export_open_whole(run, number):
    restore(run, number)
    assert_whole(run, "c.db")
    assert sql(run, "PRAGMA user_version") == [(number,)]  # reading changes nothing
    run.resolve(["mailto:a@example.org"], "--cache", "c.db")
    assert sql(run, "PRAGMA user_version") == [(2,)]
    assert_whole(run, "c.db")
    run("cache", "import", "export.csv", "--cache", "new.db")
    assert_whole(run, "new.db")


def test_format_1_opens_where_nothing_can_be_written(run):
    run.serve({})
    restore(run, 1, "kept/c.db")
    source = "import os; os.system('mount --bind -o ro kept kept'); import linktrail.cli.main as m; m.main()"
    assert_whole(run, "kept/c.db", program=("-c", source))


def test_a_kill_during_the_migration_loses_nothing(run):
    restore(run, 1)
    source = """
import os, linktrail.resolving.database as d
def dying(statements):
    yield statements[0]
    os._exit(9)
d._MIGRATIONS = (d._MIGRATIONS[0], dying(d._MIGRATIONS[1]))
linktrail.resolve([], cache="c.db")"""
    run(program=("-c", f"import linktrail{source}"), code=9)
    assert sql(run, "PRAGMA user_version") == [(1,)]
    run.resolve(["mailto:a@example.org"], "--cache", "c.db")
    assert_whole(run, "c.db")


def test_archives_of_the_first_release_count_as_stored(run):
    restore(run, 1)
    run.serve({})
    assert run("archive", SHORT, "--warc-file", "web").column("outcome") == ["already_archived"]


@pytest.mark.parametrize(
    ("link", "target", "title", "stands"),
    [
        ("http://t.co/a", "http://wifi.hotel.org/login", "", False),
        ("http://t.co/a", "http://gate.hotel.org/", "Hotel WiFi login", False),
        ("https://goo.gl/a", "https://www.google.com/sorry/index?continue=x", "", False),
        ("https://bit.ly/a", "https://shield.org/blocked", "Blocked", False),
        ("https://t.co/a", "https://wifi.hotel.org/login", "Hotel WiFi login", True),
        ("http://t.co/a", "http://paper.org/2020/road-blocked", "Biodiversity Hotspots", True),
    ],
)
def test_portals_and_block_pages_of_format_1_no_longer_stand(run, link, target, title, stands):
    restore(run, 1)
    for url, status, onward, via in ((link, 302, target, "location"), (target, 200, "", "")):
        row = (url, "", time.time() - 9, "GET", status, "", "", onward, via, title * (status == 200), "", "")
        sql(run, f"INSERT INTO observations VALUES {row}")
    run.serve({link: "301 https://real.org/a/story", "https://real.org/*": PAGE})
    assert run.resolve([link], "--offline", "--cache", "c.db").column("longurl") == [target if stands else link]
    assert run.resolve([link], *FAST, "--cache", "c.db").column("longurl") == [
        target if stands else "https://real.org/a/story"
    ]
    assert target in run("cache", "export", "--all", "--cache", "c.db").column("onward")


def test_a_run_goes_on_while_another_writer_holds_the_cache(run, site):
    def lock(_):
        db.execute("BEGIN IMMEDIATE")
        return PAGE

    site.routes |= {f"{site.url}/lock": lock, f"{site.url}/last": lambda _: db.execute("COMMIT") and PAGE}
    site.routes[f"{site.url}/*"] = PAGE
    links = [f"{site.url}/{path}" for path in ("lock", *range(8), "last")]
    with closing(sqlite3.connect(run.folder / "c.db", isolation_level=None, check_same_thread=False)) as db:
        run.resolve(links, *FAST, "--cache", "c.db", "--site-rate", "127.0.0.1=5")
    assert len(run("cache", "export", "--all", "--cache", "c.db").rows) == len(links)


def test_an_import_takes_the_lock_for_one_batch_at_a_time(run):
    restore(run, 1)
    header, *rows = run.read("export.csv").splitlines()
    run.write("many.csv", [header, *(rows[0].replace("/a", f"/{n}", 1) for n in range(50))])
    source = """
import linktrail.resolving.database as d, linktrail.cli.main as m, sqlite3
def look(_):
    other = sqlite3.connect("n.db", timeout=0)
    other.execute("BEGIN IMMEDIATE")
    print(*other.execute("SELECT count(*) FROM observations").fetchone())
    other.close()
d._BATCH, d.time.sleep = 20, look
m.main()"""
    assert run("cache", "import", "many.csv", "--cache", "n.db", program=("-c", source)).out.split() == [
        "0",
        "20",
        "40",
    ]


def test_what_a_killed_run_left_is_removed_but_not_a_running_ones(run, site):
    (scratch := run.folder / "tmp").mkdir()
    run.env |= dict.fromkeys(("TMPDIR", "TEMP"), str(scratch))
    site.routes[f"{site.url}/slow"] = "hang"
    posts = run.write("posts.txt", ["https://a.example/"])
    with run.start("resolve", f"{site.url}/slow", *FAST) as other:
        wait_until(lambda: site.requests)
        [folder] = scratch.iterdir()
        run("extract", posts)
        assert folder.exists()
        other.kill()
    left, users = run.write(".out.csv.0123abcd.part", "half"), run.write(".out.csv.my-notes.part", "mine")
    run("extract", posts, "-o", "out.csv")
    assert (list(scratch.iterdir()), (run.folder / left).exists(), run.read(users)) == ([], False, "mine")
