"""A restart with another query: what needs --accept-changes, and what the job then keeps."""

import os
import shutil
from pathlib import Path

import pytest
from harness import read_line, wait_until

DECLARED = """
CREATE STREAM o (id BIGINT, k BIGINT) WITH (path = 'o.csv');
CREATE STREAM r (k BIGINT, v VARCHAR, w VARCHAR) WITH (path = 'r.csv');
CREATE STREAM s (k BIGINT, x VARCHAR) WITH (path = 's.csv');
"""
JOIN_R = " FROM o LEFT LATEST JOIN r ON o.k = r.k"
JOIN_S = " LEFT LATEST JOIN s ON o.k = s.k"
BOTH = DECLARED + "SELECT id, v, x" + JOIN_R + JOIN_S
ACCEPT = "--accept-changes"
LOSE = (ACCEPT, "--accept-losses")
# Where the checkpoint has the rows: in its own file, or in RocksDB for a side in memory or on disk.
PLACES = {
    "inline": ("", {}),
    "stored": ("", {"TENON_THRESHOLDS": "inline_bytes=1"}),
    "disk": ("SET state = 'disk';", {}),
}


class Job:
    def __init__(self, tenon, place="inline"):
        self.tenon = tenon
        self.setting, variables = PLACES[place]
        self.options = {"env": os.environ | variables}
        self.seen = 0

    def arguments(self, sql, *more, output="out.ndjson"):
        return "run", "-c", self.setting + sql, "--checkpoint", "state", "-o", output, *more

    def run(self, sql, *more, input="", **output):
        return self.tenon.ok(
            *self.arguments(sql, *more, **output), input=input, **self.options
        ).stderr

    def refuses(self, sql, *more, input="", **output):
        """Also checks that the refusal has changed nothing."""
        paths = [path for path in self.tenon.folder.glob("out.*") if path.is_file()]
        paths.append(self.tenon / "state/checkpoint")
        before = [path.read_bytes() for path in paths]
        arguments = self.arguments(sql, *more, **output)
        said = self.tenon.fails("checkpoint", *arguments, input=input, **self.options)
        assert [path.read_bytes() for path in paths] == before
        return said

    def news(self):
        """The rows since it was last asked."""
        rows = [tuple(row.values()) for row in self.tenon.json_lines("out.ndjson")]
        fresh, self.seen = rows[self.seen :], len(rows)
        return fresh


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("o.csv", "id,k\n1,7\n")
    tenon.write("r.csv", "k,v,w\n7,a,A\n8,b,B\n")
    tenon.write("s.csv", "k,x\n7,p\n8,q\n")


@pytest.fixture
def job(tenon):
    return Job(tenon)


@pytest.fixture(params=PLACES)
def any_job(tenon, request):
    return Job(tenon, request.param)


def begin(job, sql, gone=()):
    """Runs the job, and adds an order. A side whose file is `gone` can only have been kept."""
    job.run(sql)
    job.news()
    job.tenon.append("o.csv", "2,8\n")
    for name in gone:
        (job.tenon / name).unlink()


MOVED = BOTH.replace("(k BIGINT, v VARCHAR, w VARCHAR)", "(w VARCHAR, v VARCHAR, k BIGINT)")
HARMLESS = {
    "aliases": DECLARED + "SELECT s.id, o.v, r.x FROM o s LEFT LATEST JOIN r o ON s.k = o.k "
    "LEFT LATEST JOIN s r ON s.k = r.k",
    "moved": MOVED,
    "dropped": BOTH.replace(", w VARCHAR", ""),
    "retyped": BOTH.replace("w VARCHAR", "w BLOB"),
    "settings": "SET memory_limit = '300MB';" + MOVED.replace("'r.csv'", "'r.csv', state = 'disk'"),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_a_change_that_gives_the_same_rows_needs_no_flag(any_job, change):
    begin(any_job, BOTH, gone=["r.csv", "s.csv"])
    assert "changed" not in any_job.run(HARMLESS[change], "--metrics", "metrics.json")
    assert any_job.news() == [(2, "b", "q")]
    assert [join["probes"] for join in any_job.tenon.metrics()["joins"].values()] == [2, 2]


def test_a_renamed_alias_and_a_moved_column_leave_the_entries_on_disk_as_they_are(tenon):
    job = Job(tenon, "disk")
    tenon.append("r.csv", "".join(f"{k},value {k},w\n" for k in range(100, 20_000)))
    select = "SELECT id, v FROM o LEFT LATEST JOIN (SELECT * FROM r) {0} ON o.k = {0}.k + 0"

    def stored_files():
        return {
            path.stat().st_ino: path.stat().st_size
            for path in tenon.folder.glob("state/*/snap*/*.sst")
        }

    begin(job, DECLARED + select.format("a"))
    before = stored_files()
    job.run(MOVED[: MOVED.index("SELECT")] + select.format("b"))
    assert job.news() == [(2, "b")]
    added = sum(size for inode, size in stored_files().items() if inode not in before)
    assert added < sum(before.values()) / 10


def test_a_table_may_gain_a_column_and_have_its_columns_moved(job, tenon):
    sql = DECLARED + "SELECT * FROM o JOIN 't.csv' t USING (k)"
    tenon.write("t.csv", "k,name,size\n7,seven,1\n")
    begin(job, sql)
    tenon.write("t.csv", "size,colour,name,k\n2,red,eight,8\n")
    job.run(sql)
    assert job.news() == [(2, 8, "eight", 2)]

    tenon.append("o.csv", "3,8\n")
    wider = sql.replace("*", "id, colour")
    assert "seen with --accept-changes" in tenon.fails("binder", *job.arguments(wider))
    job.run(wider, ACCEPT)
    assert job.news() == [(3, "red")]


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("id, v, x", "id, upper(v) AS v, x", "the select list was o.id AS id, r.v AS v"),
        ("id, v, x", "id, v AS value, x", "and is now o.id AS id, r.v AS value"),
        ("LEFT LATEST JOIN s", "LATEST JOIN s", "the join with s was LEFT LATEST ON (o.k = s.k)"),
        (JOIN_S, JOIN_S + " WHERE id > 0", "WHERE was absent"),
        ("id BIGINT", "id INTEGER", "the type of o.id was BIGINT, and is now INTEGER"),
    ],
)
def test_a_change_of_the_rows_needs_the_flag_once(job, old, new, difference):
    begin(job, BOTH, gone=["r.csv", "s.csv"])
    changed = BOTH.replace(old, new)
    said = job.refuses(changed)
    assert difference in said
    assert 'with --accept-changes the job would keep its place in "o"; keep r; keep s\n' in said
    assert 'the job will keep its place in "o"; keep r; keep s\n' in job.run(changed, ACCEPT)
    assert [row[0] for row in job.news()] == [2]
    assert "changed" not in job.run(changed) and job.news() == []


def test_a_side_that_lacks_a_column_is_loaded_again_and_the_other_is_kept(any_job, tenon):
    begin(any_job, BOTH, gone=["s.csv"])
    tenon.append("r.csv", "8,c,C\n")
    wider = BOTH.replace("id, v, x", "id, w, x")
    steps = 'load r from the start of "r" (it now reads w VARCHAR); keep s'
    assert steps in any_job.refuses(wider) and steps in any_job.run(wider, ACCEPT)
    assert any_job.news() == [(2, "C", "q")]
    tenon.append("o.csv", "3,7\n")
    any_job.run(wider)
    assert any_job.news() == [(3, "A", "p")]


def test_a_side_is_kept_when_fewer_columns_are_read(any_job):
    begin(any_job, DECLARED + "SELECT id, v, w" + JOIN_R, gone=["r.csv"])
    any_job.run(DECLARED.replace("v VARCHAR, ", "") + "SELECT id, w" + JOIN_R, ACCEPT)
    assert any_job.news() == [(2, "B")]


SNAPSHOT = "SELECT id, v FROM o JOIN LATERAL SNAPSHOT(input => TABLE r) r ON o.k = r.k"


@pytest.mark.parametrize(
    ("old", "new", "reason", "rows"),
    [
        ("= r.k", "= r.k + 1", "the key was k, and is now +(k, 1::BIGINT)", ["a"]),
        ("= r.k", "= r.k AND v > 'b'", "the filter was absent, and is now (v > 'b')", ["c"]),
        (
            "JOIN LATERAL SNAPSHOT(input => TABLE r)",
            "LATEST JOIN r",
            "the form was SNAPSHOT",
            ["c"],
        ),
        ("w VARCHAR", "w VARCHAR, PRIMARY KEY (k)", "the primary key was absent", ["c"]),
        ("TABLE r)", "TABLE r, state_ttl => INTERVAL '1' DAY)", "state_ttl was absent", ["b", "c"]),
        ("v VARCHAR", "v BLOB", "it now reads v BLOB", ["b", "c"]),
    ],
)
def test_a_side_of_another_structure_is_loaded_again(job, tenon, old, new, reason, rows):
    tenon.append("r.csv", "8,c,C\n")
    begin(job, DECLARED + SNAPSHOT)
    assert reason in job.run((DECLARED + SNAPSHOT).replace(old, new), ACCEPT)
    assert job.news() == [(2, value) for value in rows]


def test_joins_and_their_streams_come_and_go(any_job, tenon):
    begin(any_job, DECLARED + "SELECT id, v" + JOIN_R, gone=["r.csv"])
    assert 'keep r; load s from the start of "s" (it is new)' in any_job.run(BOTH, ACCEPT)
    assert any_job.news() == [(2, "b", "q")]
    tenon.append("s.csv", "7,later\n")
    tenon.append("o.csv", "3,7\n")
    assert "keep s; drop r" in any_job.run(DECLARED + "SELECT id, x FROM o" + JOIN_S, ACCEPT)
    assert any_job.news() == [(3, "later")]


def test_a_new_stream_must_have_a_file(job, tenon):
    begin(job, DECLARED + "SELECT id, v" + JOIN_R, gone=["s.csv"])
    assert 'the new stream "s" has no file' in tenon.fails("io", *job.arguments(BOTH, ACCEPT))


def test_two_sides_of_one_stream_get_its_history_once(any_job):
    second = " JOIN LATERAL SNAPSHOT(input => TABLE r) b ON o.k = b.k"
    begin(any_job, DECLARED + SNAPSHOT)
    said = any_job.run(DECLARED + SNAPSHOT.replace("id, v", "id, r.v, b.w") + second, ACCEPT)
    assert 'load r from the start of "r" (it shares that with b)' in said
    assert any_job.news() == [(2, "b", "B")]


def test_a_second_side_of_the_same_structure_takes_the_rows_of_the_first(any_job, tenon):
    sql = DECLARED + SNAPSHOT.replace("id, v", "id, r.v, b.v AS before")
    sql += " JOIN LATERAL SNAPSHOT(input => TABLE r) b ON o.k - 1 = b.k"
    begin(any_job, DECLARED + SNAPSHOT, gone=["r.csv"])
    assert "keep r; keep b" in any_job.run(sql, ACCEPT)
    tenon.append("o.csv", "3,8\n")
    any_job.run(sql)
    assert any_job.news() == [(2, "b", "a"), (3, "b", "a")]


def test_misses_may_be_asked_for_beside_a_change(job, tenon):
    sql = DECLARED + SNAPSHOT + " AND v > 'b'"
    begin(job, sql)
    job.run(sql.replace("id, v", "id, w"), ACCEPT, "--misses", "misses")
    job.run(sql.replace("id, v", "w"), ACCEPT, "--misses", "misses")
    assert [line["conjunct"] for line in tenon.json_lines("misses")] == ["r.v > 'b'"]


def test_seek_to_latest_does_not_empty_a_side_that_is_loaded_again(job, tenon):
    sql = DECLARED.replace("'r.csv'", "'r.csv', seek_to = 'latest'") + "SELECT id, v" + JOIN_R
    begin(job, sql)
    job.run(sql.replace("id, v", "id, w"), ACCEPT)
    assert job.news() == [(2, "B")]


def test_a_source_that_has_lost_rows_says_so(job, tenon):
    sql = DECLARED.replace("'r.csv'", "'r*.csv'") + "SELECT id, v" + JOIN_R
    tenon.write("r2.csv", "k,v,w\n9,z,Z\n")
    begin(job, sql, gone=["r.csv"])
    said = job.run(sql.replace("id, v", "id, w"), ACCEPT)
    assert '"r" gave 1 row when it was read again, and had given 3 before' in said


def test_a_side_whose_files_are_gone_is_not_dropped_by_the_first_flag(job):
    begin(job, BOTH, gone=["r.csv"])
    wider = BOTH.replace("id, v, x", "id, w, x")
    assert "begin r without the earlier rows" in job.refuses(wider, ACCEPT)
    assert "rows are lost" in job.run(wider, *LOSE)
    assert job.news() == [(2, None, "q")]


def test_a_pipe_cannot_be_read_again(job, tenon):
    sql = BOTH.replace("'r.csv'", "'-'")
    process = tenon.start(*job.arguments(sql, "--follow", "--metrics", "metrics.json"))
    process.stdin.write(b"k,v,w\n8,b,B\n")
    wait_until(lambda: tenon.metrics().get("joins", {}).get("r", {}).get("rows"))
    process.terminate()
    assert process.wait() == 0
    job.news()
    tenon.append("o.csv", "2,8\n")
    wider = sql.replace("id, v, x", "id, v, w")
    assert 'earlier rows of "r", which cannot be read again' in job.refuses(wider, ACCEPT)
    job.run(sql.replace("id, v, x", "id, v"), ACCEPT)
    assert job.news() == [(2, "b")]


TIMED = """
CREATE STREAM a (id BIGINT, k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)
  WITH (path = 'a.csv');
CREATE STREAM b (v VARCHAR, k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)
  WITH (path = 'b.csv');
"""
TWO_WAY = (
    TIMED + "SELECT id, v FROM a LEFT JOIN b ON a.k = b.k AND date_diff_within(10s, a.ts, b.ts)"
)
WINDOWS = TIMED + "SELECT count(*) AS n FROM a GROUP BY time_bucket(INTERVAL '1' MINUTE, ts)"


def stop_while_open(job, sql):
    """Leaves the row 1 waiting, and then adds the row 2 and a match for both."""
    tenon = job.tenon
    tenon.write("a.csv", "id,k,ts\n1,7,2026-01-01 00:00:01\n")
    tenon.write("b.csv", "v,k,ts\n")
    arguments = job.arguments(sql, "--follow", "--metrics", "metrics.json")
    process = tenon.start(*arguments, **job.options)
    wait_until(lambda: tenon.metrics().get("rows_in"))
    process.terminate()
    assert process.wait() == 0 and job.news() == []
    tenon.append("a.csv", "2,7,2026-01-01 00:00:02\n")
    tenon.append("b.csv", "m,7,2026-01-01 00:00:03\n")


def test_a_two_way_join_keeps_the_rows_that_wait(any_job):
    stop_while_open(any_job, TWO_WAY)
    any_job.run(TWO_WAY.replace("id, v", "id * 10 AS id, upper(v) AS v"), ACCEPT)
    assert sorted(any_job.news()) == [(10, "M"), (20, "M")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("10s", "20s"),
        ("a.k = b.k", "a.k = b.k AND id < length(v) + 5"),
        ("LEFT JOIN", "LATEST JOIN"),
    ],
)
def test_a_two_way_join_loses_them_only_when_told_to(job, old, new):
    stop_while_open(job, TWO_WAY)
    changed = TWO_WAY.replace(old, new)
    assert "--accept-losses" in job.refuses(changed, ACCEPT)
    assert "rows are lost" in job.run(changed, *LOSE)
    assert job.news() == [(2, "m")]


def test_open_windows_are_kept_while_their_groups_are_the_same(job):
    stop_while_open(job, WINDOWS)
    changed = WINDOWS.replace("count(*) AS n FROM a", "count(*) * 10 AS n FROM a z WHERE id > 0")
    assert "keep the open windows" in job.run(changed, ACCEPT)
    assert job.news() == [(20,)]


@pytest.mark.parametrize(
    ("changed", "row"),
    [
        (WINDOWS.replace("count(*)", "max(id)"), 2),
        (WINDOWS.replace("'1' MINUTE", "'2' MINUTE"), 1),
        (TIMED + "SELECT id FROM a", 2),
    ],
)
def test_other_open_windows_are_lost_only_when_told_to(job, changed, row):
    stop_while_open(job, WINDOWS)
    assert "drop what the open windows hold" in job.refuses(changed, ACCEPT)
    assert "rows are lost" in job.run(changed, *LOSE)
    assert job.news() == [(row,)]


def test_a_finished_job_may_begin_windows(job, tenon):
    tenon.write("a.csv", "id,k,ts\n1,7,2026-01-01 00:00:01\n")
    begin(job, TIMED + "SELECT id FROM a")
    tenon.append("a.csv", "2,7,2026-01-01 00:00:02\n")
    assert "begin its windows here" in job.run(WINDOWS, ACCEPT)
    assert job.news() == [(1,)]


def test_a_limit_keeps_its_count_unless_it_changes(job, tenon):
    sql = DECLARED + "SELECT id FROM o LIMIT 2"
    begin(job, sql)
    tenon.append("o.csv", "3,7\n")
    job.run(sql.replace("id FROM", "-id AS id FROM"), ACCEPT)
    assert job.news() == [(-2,)]
    assert "the last that LIMIT took" in job.refuses(sql.replace("2", "5"), ACCEPT)


@pytest.mark.parametrize(
    ("select", "obstacle"),
    [
        ("SELECT count(*) FROM o", "a summary of the whole input"),
        ("SELECT id FROM r LATEST JOIN o USING (k)", '"o" drove the job, and now "r" does'),
    ],
)
def test_what_no_flag_accepts(job, select, obstacle):
    begin(job, BOTH)
    assert obstacle in job.refuses(DECLARED + select, *LOSE)


def test_a_renamed_driving_stream_keeps_its_place(job):
    begin(job, BOTH)
    renamed = BOTH.replace("STREAM o", "STREAM orders").replace("FROM o", "FROM orders o")
    assert 'go on in "orders" from its place in "o"' in job.run(renamed, ACCEPT)
    assert job.news() == [(2, "b", "q")]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_partition_is_read_once_whatever_filters_come_and_go(job, tenon, extension):
    for part in 1, 2:
        (tenon / f"o/p={part}").mkdir(parents=True)
        tenon.ok("run", "-c", f"SELECT {part} AS id", "-o", f"o/p={part}/rows.{extension}")
    for condition in "p = 2", "p = 1", "true":
        job.run(f"SELECT id FROM o WHERE {condition}", "--stream", f"o=o/*/*.{extension}", ACCEPT)
    assert job.news() == [(2,), (1,)]


def test_csv_goes_on_under_its_header_and_other_columns_need_a_new_file(job, tenon):
    job.run(BOTH, output="out.csv")
    tenon.append("o.csv", "2,8\n")
    job.run(BOTH.replace("id, v,", "id, upper(v) AS v,"), ACCEPT, output="out.csv")
    tenon.append("o.csv", "3,8\n")
    narrow = BOTH.replace("id, v, x", "id, v")
    assert "need a new --output" in job.refuses(narrow, output="out.csv")
    assert "give a new path" in job.refuses(narrow, ACCEPT, output="out.csv")
    tenon.write("out.old.csv", "some other file\n")
    job.refuses(narrow, ACCEPT, output="out.old.csv")
    assert "begins anew in 'new.csv'" in job.run(narrow, ACCEPT, output="new.csv")
    tenon.append("o.csv", "4,7\n")
    assert job.run(narrow, ACCEPT, output="new.csv") == ""
    assert tenon.read("out.csv") == "id,v,x\n1,a,p\n2,B,q\n"
    assert tenon.read("new.csv") == "id,v\n3,b\n4,a\n"


def test_a_folder_begins_new_files(job, tenon):
    folder = "--append", "--format", "csv"
    job.run(BOTH, *folder, output="parts")
    tenon.append("o.csv", "2,8\n")
    job.run(BOTH.replace("id, v, x", "id, w"), *folder, ACCEPT, output="parts")
    texts = sorted(path.read_text() for path in tenon.folder.glob("parts/*.csv"))
    assert texts == ["id,v,x\n1,a,p\n", "id,w\n2,B\n"]


@pytest.mark.parametrize("output", ["out.ndjson", "new.csv"])
def test_a_crash_before_the_first_new_checkpoint_needs_only_the_flag_again(any_job, tenon, output):
    begin(any_job, BOTH)
    wider = BOTH.replace("id, v, x", "id, w, x")
    # The job waits for the pipe, and then fails on a folder in the place of its next checkpoint.
    piped = wider.replace("'r.csv'", "'-'").replace("JOIN r", "JOIN table(r) r")
    process = tenon.start(*any_job.arguments(piped, ACCEPT, output=output), **any_job.options)
    assert "will keep" in read_line(process.stderr)
    wait_until((tenon / output).exists)
    (tenon / "state/checkpoint.tmp").mkdir()
    process.communicate(tenon.read("r.csv").encode())
    assert process.returncode == 1
    tenon.append(output, "a row that no checkpoint covers\n")
    (tenon / "state/checkpoint.tmp").rmdir()

    any_job.refuses(wider, output=output)
    any_job.run(wider, ACCEPT, output=output)
    if output == "new.csv":
        assert tenon.read(output) == "id,w,x\n2,B,q\n"
    else:
        assert any_job.news() == [(2, "B", "q")]


class TestCheckpointsOfTheFirstRelease:
    @pytest.fixture(autouse=True)
    def released(self, tenon, files):
        shutil.copytree(Path(__file__).parent / "released", tenon.folder, dirs_exist_ok=True)
        tenon.append("o.csv", "3,7\n")
        self.sql = tenon.read("job.sql")

    def test_keep_their_sides_if_only_the_select_list_differs(self, job, tenon):
        (tenon / "r.ndjson").unlink()
        changed = self.sql.replace("id, v, name", "id, upper(v) AS v")
        assert "keep r; and need a new --output" in job.refuses(changed, output="out.csv")
        job.run(changed, ACCEPT)
        assert job.news() == [(3, "A")]

    def test_load_them_again_after_any_other_change(self, job):
        changed = self.sql.replace("LEFT LATEST", "LATEST")
        assert "too old to say what it holds" in job.run(changed, ACCEPT, output="out.csv")
        assert job.tenon.read("out.csv").endswith("2,,eight\n3,a,seven\n")

    def test_are_replaced_by_one_that_knows_its_structure(self, job):
        renamed = self.sql.replace("JOIN r ", "JOIN r rates ")
        job.refuses(renamed, output="out.csv")
        job.run(self.sql, output="out.csv")
        assert job.run(renamed, output="out.csv") == ""


@pytest.mark.parametrize("option", ["op_column = 'w'", "nullstr = 'gone'"])
def test_a_side_that_is_read_in_another_way_is_loaded_again(tenon, option):
    tenon.write("r.csv", "k,v,w\n1,gone,+I\n1,gone,-D\n")
    tenon.write("o.csv", "id,k\n1,1\n")
    job, sql = Job(tenon), DECLARED + "SELECT id, v" + JOIN_R
    job.run(sql)
    assert job.news() == [(1, "gone")]
    tenon.append("o.csv", "2,1\n")
    changed = sql.replace("'r.csv'", f"'r.csv', {option}")
    assert "the reading of r was absent" in job.refuses(changed)
    assert "load r from the start" in job.run(changed, ACCEPT)
    assert job.news() == [(2, None)]
    assert job.run(changed.replace("'o.csv'", "'o.csv', nullstr = 'NA'")) == ""
