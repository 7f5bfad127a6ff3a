"""Dead short links and pages, from an archive and from others' records."""

import itertools
import lzma
import os
import shutil
import socket
import subprocess
import zipfile

import pytest
from conftest import FAST, PAGE, cases, hurried, lacking, read_rows, wait_until
from wayback import HOME, Wayback

STORY, DEAD, LOST = "https://paper.org/2012/story", "https://goo.gl/aB3x", "https://lost.org/2012/story"
CAPTURES = [["20130612101500", DEAD, f"301 {STORY}"], ["20120603000000", LOST, "200 <title>The story</title>"]]
LIVE = {"https://goo.gl/*": "404 No", "https://lost.org/*": "404 No", "https://paper.org/*": PAGE}
RECOVER = (*FAST, "--recover")


def serve(run, captures=CAPTURES):
    return run.serve(LIVE | Wayback(captures).routes)


def test_the_cases_cold_warm_and_offline(run):
    wanted = cases("recover", "recover")
    routes = {url: answer for case in wanted for url, answer in case.get("web", {}).items()}
    web = run.serve(routes | Wayback([each for case in wanted for each in case.get("captures", [])]).routes)
    name = run.write("in.csv", [("url", "date"), *((case["url"], case.get("date", "2020-01-01")) for case in wanted)])
    assert "Dead short links hold 6 shares. --recover" in run("resolve", name, *FAST).err
    assert web.asked(HOME) == []
    cold = run("resolve", name, *RECOVER, **hurried(5)).rows
    assert [{name: row[name] for name in case["want"]} for row, case in zip(cold, wanted, strict=True)] == [
        case["want"] for case in wanted
    ]
    assert not any("still-here" in url for url in web.urls(HOME))
    web.requests.clear()
    for options in (RECOVER, FAST, ["--offline"]):
        assert [row | {"checked_at": ""} for row in run("resolve", name, *options).rows] == [
            row | {"checked_at": ""} for row in cold
        ]
    assert web.asked(HOME) == []


def test_the_most_shared_go_first_at_the_archives_own_pace(run):
    links = [f"https://goo.gl/c{n}X" for n in range(12)]
    web = serve(run, [["20130101000000", link.lower(), f"301 {STORY}"] for link in links[:3]])
    run.resolve([*links, links[7], links[7], links[5]], *RECOVER)
    replays, listings = web.asked(f"{HOME}/web"), web.asked(f"{HOME}/cdx")
    assert [request.url[-3:] for request in replays[:2]] == ["c7X", "c5X"]
    assert replays[-1].at - replays[0].at > (len(replays) - 2) / 8
    assert len(listings) == 3
    assert all(later.at - earlier.at > 2.3 for earlier, later in itertools.pairwise(listings))


def test_a_429_stops_all_requests_for_a_minute_but_an_archived_one_does_not(run):
    web = serve(run, [*CAPTURES, ["20130101000000", "https://lost.org/busy", "429 Wait"]])
    web.routes[f"{HOME}/web/*"] = ["429 Wait", web.routes[f"{HOME}/web/*"]]
    result = run.resolve([DEAD, LOST, "https://lost.org/busy", STORY], *RECOVER, "--per-site", 1, **hurried(20))
    gaps = [later.at - earlier.at for earlier, later in itertools.pairwise(web.asked(HOME))]
    assert (gaps[0] >= 60 / 20, max(gaps[1:]) < 60 / 20) == (True, True)
    assert result.column("title") == ["A page", "The story", "", "A page"]


@pytest.mark.parametrize("answer", ["503 Down", "403 Go away", "drop", "200 <title>Temporarily Offline</title>"])
def test_an_archive_that_is_down_changes_no_row_and_is_asked_again(run, answer):
    web = serve(run)
    replay, web.routes[f"{HOME}/web/*"] = web.routes[f"{HOME}/web/*"], answer
    before = run.resolve([DEAD, LOST, STORY], *FAST)
    result = run.resolve([DEAD, LOST, STORY], *RECOVER, **hurried(20))
    assert (result.out, "The archive was down or refused" in result.err) == (before.out, True)
    web.routes[f"{HOME}/web/*"] = replay
    assert run.resolve([DEAD, LOST, STORY], *RECOVER).column("title") == ["A page", "The story", "A page"]


def test_a_resolved_table_is_recovered_in_place_and_travels_in_an_export(run):
    web = serve(run)
    posts = run.write("posts.csv", [("user", "text"), *(("ann", f"see {link}") for link in (STORY, DEAD, LOST))])
    run("report", posts, "-o", "first", *FAST, "--no-cache")
    web.requests.clear()
    result = run("resolve", "first/links.csv", *RECOVER)
    assert result.out.partition("\n")[0] == run.read("first/links.csv").partition("\n")[0]
    assert result.column("longurl") == [STORY, STORY, LOST]
    run("report", "first/links.csv", "-o", "r", *RECOVER)
    assert read_rows(run.read("r/top_urls.csv"))[0]["count"] == "2"
    assert "shares recovered from an archive</dt><dd>1<" in run.read("r/index.html")
    run("cache", "import", "-", "--cache", "theirs.db", stdin=run("cache", "export", posts).out)
    run("bookmarks", posts, "-o", "b.csv", "--offline", "--cache", "theirs.db")
    assert sorted(row["URL"] for row in read_rows(run.read("b.csv"))) == [STORY, f"{HOME}/web/20120603000000/{LOST}"]


def test_a_link_with_credentials_is_not_sent(run):
    web = serve(run)
    run.resolve(["https://ann:hush@lost.org/a", STORY], *RECOVER)
    assert web.asked(HOME) == []


def test_replay_from_pywb(run):
    if not (manager := shutil.which("wb-manager", path=os.environ.get("LINKTRAIL_TEST_PYWB"))):
        lacking("pywb")
    web = run.serve(
        {DEAD: f"301 {STORY}", "https://lost.org/story.html": "301 /2012/story", LOST: "200 <title>Kept</title>"} | LIVE
    )
    links = [DEAD, "https://lost.org/story.html", "https://goo.gl/Ab3X", STORY]
    run("archive", *links[:2], "--warc-file", "web", *FAST, "--ignore-robots")
    for arguments in (["init", "kept"], ["add", "kept", *run.folder.glob("web-*.warc.gz")]):
        subprocess.run([manager, *arguments], cwd=run.folder, check=True, capture_output=True)
    web.routes = LIVE
    with subprocess.Popen(
        [manager.replace("wb-manager", "wayback"), "-b", web.address, "-p", "8080"], cwd=run.folder
    ) as server:
        try:
            wait_until(lambda: not (probe := socket.socket()).connect_ex((web.address, 8080)) and not probe.close())
            rows = run.resolve(links, *RECOVER, "--wayback", f"http://{web.address}:8080/kept").rows
        finally:
            server.kill()
    assert [(row["longurl"], row["title"]) for row in rows[:3]] == [
        (STORY, "A page"),
        (links[1], "Kept"),
        (links[2], ""),
    ]
    assert rows[1]["archived_copy"].endswith(f"/{LOST}")


def test_dumps_and_tables_stand_under_either_scheme(run):
    head = b"#FORMAT: BEACON\n#PREFIX: http://tr.im/\n#TIMESTAMP: 2015-01-01T00:00:00\n\n"
    with zipfile.ZipFile(run.folder / "dump.zip", "w") as archive:
        lines = b"aB|https://paper.org/a|b\nab|https://paper.org/caf\xe9\nzz|https://paper.org/z\nno bar\n"
        archive.writestr("trim/__.txt.xz", lzma.compress(head + lines))
    web = run.serve(LIVE | {"https://t.co/x": "301 http://tr.im/ab"})
    run.resolve(["https://t.co/x"], *FAST)
    posts = run.write("posts.txt", ["see https://tr.im/aB and https://t.co/x"])
    summary = run("cache", "import", "dump.zip", "--only", posts).err
    assert ("2   50.0%  new" in summary, "1   25.0%  unreadable" in summary) == (True, True)
    run("cache", "import", run.write("t.csv", f"from,to\ngoo.gl/Q,{STORY}\n"), "--short", "from", "--long", "to")
    rows = run.resolve(["https://tr.im/aB", "https://t.co/x", "https://goo.gl/Q", "http://tr.im/zz"], *FAST).column(
        "longurl"
    )
    assert rows == ["https://paper.org/a|b", "https://paper.org/caf%E9", STORY, "http://tr.im/zz"]
    assert web.asked("https://goo.gl") == []
    run.write("cut.txt.xz", lzma.compress(head + lines)[:-9])
    assert "nothing was imported" in run("cache", "import", "cut.txt.xz", code=2).err
