"""Reading and writing tables, as every command does."""

import csv
import gzip
import io
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import linktrail
from linktrail.tables.cells import Dialect
from linktrail.tables.repair import RowRepairer
from linktrail.tables.workspace import Workspace

A, B, C = (f"https://example.org/{name}" for name in "abc")
ID = "901656910939770881"
POSTS = f"id,text,user\n{ID},first {A},ann\n2,none,bob\n3,last {B},cy\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.csv", POSTS),
        ("tabs.tsv", POSTS.replace(",", "\t")),
        ("semicolons.csv", POSTS.replace(",", ";").replace("\n", "\r\n")),
        ("bom.csv", "\ufeff" + POSTS),
        ("sep.csv", "sep=|\n" + POSTS.replace(",", "|")),
        ("titled.csv", "Posts, March 2024\n,,\n\n" + POSTS),
        ("gaps.csv", POSTS.replace("\n2", "\n\n,,\n   \n2")),
        ("old-mac.csv", POSTS.replace("\n", "\r")),
        ("mixed-ends.csv", POSTS.replace("ann\n", "ann\r\n").rstrip()),
        ("joined.csv", POSTS.replace("3,", "id,text,user\n3,")),
        ("utf16.txt", POSTS.replace(",", "\t").encode("utf-16")),
        ("packed.csv.gz", gzip.compress(POSTS.encode())),
        ("year=2020/g[1].csv", POSTS),
        (
            "lines.jsonl",
            "".join(json.dumps(row) + "\n" for row in csv.DictReader(io.StringIO(POSTS))).replace(f'"{ID}"', ID),
        ),
        ("array.json", json.dumps(list(csv.DictReader(io.StringIO(POSTS))), indent=1)),
        ("envelope.json", json.dumps({"posts": list(csv.DictReader(io.StringIO(POSTS)))})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_a_table_reads_the_same_however_it_was_saved(run, name, content):
    result = run("extract", run.write(name, content))
    assert result.out == f"url,id,text,user\n{A},{ID},first {A},ann\n{B},3,last {B},cy\n"
    assert "in 3 posts" in result.err


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        ([f"1,well, well, {A},5", f"2,see {B},6"], [f"well, well, {A}", f"see {B}"]),
        ([f'1,"half {A},5', f"2,see {B},6"], [f'"half {A}', f"see {B}"]),
        ([f'1,"half {A},5', f"2,see {B},6", f'3,{C} 12",7'], [f'"half {A}', f"see {B}", f'{C} 12"']),
        ([f'1,"so" she said {A},5'], [f'"so" she said {A}']),
        ([f'1,"one, two,\nthree, four, {A}",5'], [f"one, two,\nthree, four, {A}"]),
        ([f"1,broken here\nover lines {A},5", f"2,see {B},6"], [f"broken here\nover lines {A}", f"see {B}"]),
        ([f"1,short {A}", f"2,see {B},6"], [f"short {A}", f"see {B}"]),
        ([f"1,trailing {A},5,,"], [f"trailing {A}"]),
    ],
)
def test_broken_rows_are_mended(run, rows, texts):
    assert run("extract", run.write("in.csv", ["id,text,likes", "0,a sound row,4", *rows])).column("text") == texts


@pytest.mark.parametrize(
    "rows",
    [
        [("user", "text"), ("bob", "some words"), ("ann", f"Hello, world\nWell, see {A}")],
        [("id", "user", "text"), (1, "Bob B", "some words"), (2, "Ann A", f"list:\n1,000 dead, 200 hurt {A}")],
    ],
)
def test_sound_quoting_is_not_overruled_on_a_whim(run, rows):
    assert run("extract", run.write("in.csv", rows)).column("text") == [rows[-1][-1]]


def test_data_is_not_taken_for_a_header(run):
    assert "in 3 posts" in run("extract", run.write("a.csv", f"1,ann,good morning\n2,cy,content\n3,bob,see {A}\n")).err
    assert "Read 3 links" in run("clean", run.write("b.csv", f"Kind,Web page\nlink,c.org\nvideo,{A}\nvideo,{B}\n")).err


def test_each_file_has_its_own_obvious_column(run):
    files = [run.write("a.csv", f"id,text\n1,see {A}\n"), run.write("b.csv", f"id,message\n2,see {B}\n")]
    files.append(run.write("c.jsonl", [f'{{"text": "{C}"}}', f'{{"text": "cut", "full_text": "{A}"}}']))
    assert run("extract", *files).column("url") == [A, B, C, A]
    assert run("top", run.write("d.csv", f"url,n\n{A},1\n"), run.write("e.csv", f"link,n\n{A},1\n")).column(
        "count"
    ) == ["2"]


def test_what_cannot_be_read_is_counted_with_its_line(run):
    result = run("extract", run.write("in.csv", ["id,text,likes", f"1,see {A},4", f"x,y,{B},z,w"]))
    assert result.column("url") == [A]
    assert "1 line could not be read" in result.err
    assert "line 3" in result.err
    result = run(
        "extract",
        run.write("in.jsonl", [f'{{"text": "{A} \\ud83d"}}', '{"text": "cut', f'{{"text": "{B}", "n": 1.10}},']),
    )
    assert (result.column("url"), result.column("n")) == ([A, B], ["", "1.10"])
    assert "line 2" in result.err


@pytest.mark.parametrize(
    ("content", "links"),
    [
        ([A, "", B], [A, B]),
        (["bit.ly/a", "example.org"], ["bit.ly/a", "example.org"]),
        ([f"{A},1,2", B], [f"{A},1,2", B]),
        (["# mine", A, "no link", B, C], [A, "no link", B, C]),
        (["url", f"{A},1", f'"{B},2"'], [f"{A},1", f"{B},2"]),
        (["url"], []),
        ([], []),
    ],
)
def test_a_bare_list_needs_no_header(run, content, links):
    assert run("clean", "-", stdin="\n".join(content)).column("url") == links


def test_long_rows_across_the_readers_buffers(run):
    rows = [f"{n}\t{'día, ' * (500 + n % 97)} {A}" for n in range(13_000)]
    assert "Found 13,000 links" in run("extract", run.write("in.tsv", ["id\ttext", *rows]), "-o", "out.csv").err


def test_several_files_are_matched_by_column_name(run):
    rows = run("clean", run.write("a.csv", f"url,n\n{A}, 1 \n"), run.write("b.tsv", f"who\tURL\nann\t{B}\n")).rows
    assert [(row["url"], row["n"], row["who"]) for row in rows] == [(A, " 1 ", ""), (B, "", "ann")]


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["clean", "missing.csv"], "", "There is no file missing.csv"),
        (["clean", "in.csv", "-c", "adress"], f"url,n\n{A},1\n", "no column 'adress'. Its columns are: url, n"),
        (["clean", "in.csv"], f"link,href\n{A},{B}\n", "more than one column of links: link, href"),
        (["clean", "in.csv"], '{"url": 1,}', "is not whole JSON"),
        (["resolve", "in.csv"], POSTS, "linktrail extract"),
        (["clean", "in.csv", "-o", "in.csv"], A, "also the input"),
        (["clean", "in.csv", "-o", "out.doc"], A, "no format 'doc'"),
        (["clean", "in.csv", "-o", "no/out.csv"], A, "folder does not exist"),
        (["clean", "in.csv", "--encoding", "klingon"], A, "--encoding takes"),
        (["clean", "in.csv"], gzip.compress(os.urandom(9999).hex().encode())[:-99], "cut short"),
        (["resolve", "in.csv", "--timeout", "soon"], A, "--timeout takes a number"),
        (["resolve", "in.csv", "--header", "X: a\r\nY: b"], A, "--header takes"),
        (["resolve", "in.csv", "--allow-network", "home"], A, "--allow-network takes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_sentence(run, arguments, content, message):
    run.write("in.csv", content)
    result = run(*arguments, code=2)
    assert message in result.err
    assert (result.err.count("\n"), result.out) == (1, "")


def test_formulas_are_text_and_mentions_are_left_alone(run):
    cells = ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "+HYPERLINK(1)", "@ann hello (again)", "-5", "+44 20"]
    name = run.write("in.csv", [("url", "note"), *((A, cell) for cell in cells)])
    assert run("clean", name).column("note") == ["'" + cell for cell in cells[:4]] + cells[4:]
    assert [row["note"] for row in json.loads(run("clean", name, "--format", "json").out)] == cells


def test_controls_never_reach_a_terminal(run):
    result = run("clean", run.write("in.csv", f"url,n\x1b[2J\n{A},a\x1b]0;x\x07\x9b\n"), "--format", "table")
    assert A in result.out
    assert not set(result.out) & set("\x1b\x07\x9b")


def test_a_closed_pipe_is_quiet(run):
    with run.start("clean", run.write("in.txt", [A] * 50_000)) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
def test_a_failed_write_leaves_the_old_file(run):
    import resource

    run.write("out.csv", "old")
    run.write("in.txt", [A] * 5000)
    result = run(
        "clean",
        "in.txt",
        "-o",
        "out.csv",
        code=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2),
    )
    assert "disk is full" in result.err
    assert (run.read("out.csv"), sorted(path.name for path in run.folder.iterdir())) == ("old", ["in.txt", "out.csv"])


CELLS = st.text(" \t\r\n,\"'=+-@|!(aé1\0", max_size=8)


@pytest.fixture(scope="module")
def workspace():
    return Workspace()


@given(st.lists(st.tuples(CELLS, CELLS), max_size=20), st.sampled_from(",\t"), st.booleans())
def test_sql_and_python_write_the_same_cells(workspace, rows, separator, guarded):
    dialect = Dialect(separator, guarded)
    plain = ["c0", "c1"][: len(rows) % 3]
    made = workspace.rows(
        f"SELECT encode(line) FROM {dialect.with_line(workspace.stage(rows, 2), ['c0', 'c1'], plain)}"
    )
    assert [row[0] for row in made] == [dialect.join(row) for row in rows]


@given(st.lists(st.text(' ,"ab', max_size=12), max_size=12))
def test_mending_loses_no_row_whatever_is_in_its_text(texts):
    lines = [f"{n},{text},{n}\n" for n, text in enumerate(["some text", *texts])]
    repairer = RowRepairer(["id", "text", "likes"], ",")
    repairer.learn(lines)
    assert [(row[0], row[2]) for row in repairer.rows(lines, 1)] == [(str(n), str(n)) for n in range(len(lines))]


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl"])
def test_many_files_read_as_each_does_by_itself(run, suffix):
    def content(n):
        if suffix == "jsonl":
            return json.dumps({"id": str(n), "text": f"https://a.org/{n}"}).encode()
        odd = {
            3: f'{n},"stray https://a.org/{n}\n',
            5: "",
            11: f"{n},Köln süß https://a.org/{n}",
            12: f"{n},'=1 https://a.org/{n}\n",
        }
        text = ("id,text\n" + odd.get(n, f'{n},"a, b https://a.org/{n}"\n')).encode("cp1252")
        return gzip.compress(text) if suffix.endswith("gz") else text

    names = [run.write(f"in/{n:02}.{suffix}", content(n)) for n in range(20)]
    source = f"""
def rows(files): return list(linktrail.read(files, source_column="file").extract())
print(rows("in") == [row for name in {names} for row in rows(name)], len(rows("in")))"""
    assert run.python(source) == f"True {20 if suffix == 'jsonl' else 19}"


def test_a_large_table_is_written_as_a_small_one_is(run):
    odd = ["=1+1", "a,b", 'say "x"', "two\nlines", "@SUM(1)", "-2|'x", ""]
    rows = [
        (f"https://a.org/{n}", *(odd[n % 7] if n > 11_000 and n % 3 == at else "x" for at in range(3)))
        for n in range(11_030)
    ]
    outputs = [run("clean", run.write("in.csv", [("url", "a", "b", "c"), *part])).out for part in (rows, rows[11_000:])]
    assert outputs[0].endswith(outputs[1].partition("\n")[2])


def test_a_run_does_not_read_its_own_output(run):
    run.write("in/posts.csv", [("id", "user", "text"), (1, "ann", "https://a.org/1 https://a.org/2")])
    for _ in range(2):
        assert "in 1 post" in run("extract", "in", "-o", "in/links.csv").err
    again = run("extract", "in/links.csv")
    assert (again.column("url"), "more links" in again.err) == (["https://a.org/1", "https://a.org/2"], False)
    assert "would be lost" in run.python(
        "try: linktrail.read('in').extract().write('in/posts.csv')\nexcept ValueError as e: print(e)"
    )


@pytest.mark.parametrize(
    ("last", "links"),
    [
        ('3,"see, https://a.org/3 or https://a.org/sto', ["https://a.org/3", "https://a.org/sto…"]),
        ('3,"see https://a.org/3,7', ["https://a.org/3"]),
    ],
)
def test_a_file_that_is_cut_within_quotes(run, last, links):
    assert run("extract", run.write("in.csv", f"id,text,likes\n1,hi there,3\n{last}")).column("url") == links


def test_a_post_counts_once_whatever_became_of_its_accents(run):
    names = [
        run.write(f"{name}.csv", "id,user,text\n1,ann,it’s £5 https://a.org/1\n".encode(name))
        for name in ("utf-8", "cp1252")
    ]
    assert len(run("extract", *names).rows) == 1


@pytest.mark.parametrize("files", [1, 2, 9])
def test_rows_keep_their_order_when_repeats_and_empty_lists_are_sought(tmp_path, files):
    count = 150_000 // files
    for file in range(files):
        rows = (
            f"{n},see https://a.org/{n:06} and more words,{f'https://a.org/{n:06}' if n % 2 else 'NA'}\n"
            for n in [*range(file * count, (file + 1) * count), 0]
        )
        (tmp_path / f"{file}.csv").write_text("id,text,expanded_urls\n" + "".join(rows))
    assert [row["id"] for row in linktrail.read(tmp_path).extract()] == list(map(str, range(count * files)))
