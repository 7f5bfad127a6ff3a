import random
from collections import Counter, defaultdict

import polars
import pytest

import linktrail

VIDEO = "https://www.youtube.com/watch?v=dQw4w9WgXcQ"
ROWS = [
    ("longurl", "outcome", "shared_url", "canonical", "User", "text"),
    ("https://www.paper.org/a?utm_source=x", "ok", "", "", "ann", "see"),
    ("https://www.paper.org/a", "ok", "", "", "Ann", "see"),
    ("http://paper.org/a/", "ok", "", "", "bob", "RT @ann: see"),
    ("https://amp.paper.org/a", "ok", "", "https://www.paper.org/a", "cy", "see"),
    ("https://old.org/", "moved_to_home", "https://old.org/story", "", "ann", "see"),
    ("https://youtu.be/dQw4w9WgXcQ", "not_checked", "", "", "ann", "see"),
    (VIDEO, "ok", "", "", "bob", "see"),
    ("https://bit.ly/dead", "dead_short_link", "", "", "bob", "see"),
    ("https://t.co/cu…", "truncated", "", "", "", "see"),
]


@pytest.mark.parametrize(
    ("options", "top"),
    [
        ("--top 3", f"https://www.paper.org/a,4,3,0.5714 {VIDEO},2,2,0.2857 https://old.org/story,1,1,0.1429"),
        ("--by canonical --top 1", "https://www.paper.org/a,4,3,0.5714"),
        ("--by domain --top 2", "paper.org,4,3,0.5714 youtube.com,2,2,0.2857"),
        ("--by video", f"{VIDEO},2,2,1.0000"),
        ("--by host --site paper.org --exclude-site amp.paper.org --no-reposts", "www.paper.org,2,1,1.0000"),
        ("--site old.org", "https://old.org/story,1,1,1.0000"),
        ("--by outcome --top 1", "ok,5,3,0.5556"),
    ],
)
def test_counts(run, options, top):
    assert run("top", run.write("in.csv", ROWS), *options.split()).out.split()[1:] == top.split()


def test_the_summary_accounts_for_every_row(run):
    lines = [line.split(None, 2) for line in run("top", run.write("in.csv", ROWS)).err.splitlines()[1:]]
    assert {name: int(count) for count, _, name in lines} == {
        "counted": 7,
        "not whole web URLs": 1,
        "still at a shortener": 1,
    }


def test_users_is_empty_where_authors_are_unknown(run):
    assert run("top", "a.org/x", "a.org/x").out == "url,count,users,share\nhttp://a.org/x,2,,1.0000\n"


def test_the_pipeline(run):
    run.serve({"https://t.co/*": "301 https://www.paper.org/story", "https://www.paper.org/story": "200 Story"})
    links = run(
        "extract", run.write("in.csv", "text,from_user\nhttps://t.co/a,ann\nno,bob\nsee https://t.co/b.,cy\n")
    ).out
    resolved = run("resolve", "-", "--allow-network", "127.0.0.0/8", stdin=links).out
    assert run("top", "-", "--by", "domain", stdin=resolved).out == "domain,count,users,share\npaper.org,2,2,1.0000\n"


def test_the_demo_shows_urls_sites_and_videos_and_leaves_the_cache_alone(run):
    result = run("demo")
    for words in (
        "Top URLs",
        "/news/river-bursts-banks",
        "Top sites",
        "gazette.example",
        "Top videos",
        "watch?v=drone01",
    ):
        assert words in result.out
    assert "made up" in result.err
    assert not (run.folder / "data").exists()


def test_authors_are_told_apart_by_who_they_are(run):
    posts = [
        f'{{"url": "a.org/x", "user_id": "NA", "user": {{"username": "{n}", "likes": {at}}}}}'
        for at, n in enumerate("aab")
    ]
    assert run("top", run.write("in.jsonl", posts)).column("users") == ["2"]


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-02-29T23:30:00Z", "2024-02-29T23:30:00-01:00", "2024-03-13"),
        ("Thu Feb 29 23:30:00 +0000 2024", "Fri, 01 Mar 2024 00:30:00 +0000", "Wed 13 Mar 2024 00:30:00 +0000"),
        ("29/02/2024 23:30", "01/03/2024", "13/3/24"),
        ("2/29/2024 11:30 PM", "3/1/2024 12:30 AM", "March 13th, 2024"),
        ("29.02.2024", "1. März 2024", "13-Mar-24"),
        ("1709249400", "1709253000000", "45364"),
        ("2024-03-01 00:30:00 CET", "2024/03/01", "20240313"),
    ],
)
def test_dates_in_the_usual_spellings(run, dates):
    name = run.write("in.csv", [("url", "Date"), *(("a.org/x", date) for date in (*dates, "soon"))])
    result = run("top", name, "--per", "day", "--until", "2024-03-13")
    assert (result.column("day"), "with no readable date" in result.err) == (
        ["2024-02-29", "2024-03-01", "2024-03-13"],
        True,
    )


def test_day_and_month_are_never_guessed(run):
    name = run.write("in.csv", "url,date\na.org/x,01/02/2024\na.org/x,03/02/2024\n")
    assert "--date-order" in run("top", name, "--since", "2024-02", code=2).err
    assert [
        run("top", name, "--since", "2024-02", "--date-order", order).column("count") for order in ("dmy", "mdy")
    ] == [["2"], ["1"]]
    assert "year first" in run("top", name, "--since", "01/02/2024", code=2).err


def test_the_top_of_each_group(run):
    result = run("top", run.write("in.csv", ROWS), "--per", "outcome", "--by", "domain", "--top", 1)
    assert result.out.split()[::3] == ["outcome,domain,count,users,share", "ok,paper.org,4,3,0.8000"]


def test_outlets_label_links_by_their_closest_entry(run):
    run.write(
        "outlets.csv",
        "Name;Address;Kind\nPaper;paper.org;press\nSport;https://www.paper.org/sport/;press\nAnn;x.com/Ann;person\n",
    )
    links = [
        "m.paper.org/sport/a",
        "paper.org/sports",
        "live.paper.org/b",
        "newspaper.org/a",
        "twitter.com/ann/status/1",
    ]
    assert run("clean", *links, "--match", "outlets.csv").column("outlet") == ["Sport", "Paper", "Paper", "", "Ann"]
    assert run("top", *links, "--match", "outlets.csv", "--by", "kind").out.split()[1:] == [
        "press,3,,0.7500,0.6000",
        "person,1,,0.2500,0.2000",
    ]
    assert run("top", *links, "--match", "outlets.csv", "--top", 1).column("outlet") == ["Paper"]


def test_a_tweets_own_photo_is_no_share(run):
    rows = [("longurl", "id"), *(("https://twitter.com/ann/status/20/photo/1", post) for post in (20, 21))]
    result = run("top", run.write("in.csv", rows))
    assert (result.column("count"), "to the post itself" in result.err) == (["1"], True)


def test_sql_counts_links_as_python_cleans_them():
    choose = random.Random(1).choice
    hosts = [
        "a.org",
        "www.a.org",
        "m.b.co.uk",
        "bit.ly",
        "youtu.be",
        "www.google.com",
        "x.com",
        "A.org",
        "a.org:80",
        "a.1",
        "xn--a.org",
    ]
    paths = [
        "/a",
        "/B-1",
        "/",
        "/index.php",
        "/.",
        "/a.html",
        "/%7e",
        "/url",
        "/dQw4w9WgXcQ",
        "/é",
        ";jsessionid=1",
        "/@a,b",
    ]
    tails = [
        "",
        "",
        "?",
        "?b=1&a=2",
        "&amp;utm_source=x",
        "?q=https://c.org/",
        "#!/a",
        "#x",
        "…",
        " https://d.org/",
        " ",
    ]
    links = [
        choose(["http://", "https://", ""])
        + choose(hosts)
        + choose(paths)
        + choose(["", *paths])
        + choose(tails)
        + choose(tails)
        for _ in range(20_000)
    ]
    table = linktrail.read(polars.DataFrame({"url": links}))
    counted = [each for each in map(linktrail.clean, links) if each.clean_url and not each.shortened]
    for by in ("domain", "host"):
        assert {row[by]: row["count"] for row in table.top(by, top=0)} == Counter(getattr(each, by) for each in counted)
    spellings = defaultdict(Counter)
    for each in counted:
        spellings[each.url_key][each.clean_url] += 1
    wanted = [(min(urls, key=lambda url: (-urls[url], url)), urls.total()) for urls in spellings.values()]
    assert sorted((row["url"], row["count"]) for row in table.top(top=0)) == sorted(wanted)
