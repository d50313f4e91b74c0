"""Tables that follow their files while a job runs."""

import os
import signal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import PATIENCE, read_line, wait_until

LOOKUP = "SELECT d.v FROM e LEFT JOIN d USING (k)"
OFTEN = ("--reload", "10ms")


class Lookups:
    """A job that answers each key on its standard input with a line."""

    def __init__(self, tenon, *options, sql=LOOKUP, table="d=d.csv", metrics="metrics.json"):
        self.tenon = tenon
        arguments = ["-c", f"CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); {sql}"]
        arguments += ["--stream", "e=-", "--metrics", metrics, *options]
        with open(tenon / "said", "wb") as said:
            tables = ["--table", table] if table else []
            self.process = tenon.start("run", *arguments, *tables, stderr=said)
        self.send(1)
        read_line(self.process.stdout)
        self.first = read_line(self.process.stdout)

    def send(self, key):
        self.process.stdin.write(b'{"k":%d}\n' % key)

    def ask(self, key=1):
        self.send(key)
        return read_line(self.process.stdout)

    def wait_for(self, answer, key=1):
        wait_until(lambda: self.ask(key) == answer)

    def wait_to_hear(self, words):
        wait_until(lambda: words in self.tenon.read("said"))

    def end(self):
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0, self.tenon.read("said")
        return self.tenon.read("said")

    def status(self):
        self.end()
        return self.tenon.metrics()["tables"]["d"]


def replace(tenon, text, name="d.csv"):
    tenon.write("draft", text).rename(tenon / name)


@pytest.fixture(autouse=True)
def first_version(tenon):
    tenon.write("d.csv", "k,v\n1,a\n")


def relink(tenon, text):
    tenon.write("other.csv", text)
    (tenon / "link").symlink_to("other.csv")
    (tenon / "link").rename(tenon / "d.csv")


def keep_size_and_time(tenon, text):
    before = (tenon / "d.csv").stat()
    os.utime(tenon.write("d.csv", text), ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change", [replace, relink, keep_size_and_time, lambda tenon, text: tenon.write("d.csv", text)]
)
def test_a_changed_file_is_loaded_again(tenon, change):
    job = Lookups(tenon, *OFTEN)
    assert job.first == "a"
    change(tenon, "k,v\n1,b\n")
    job.wait_for("b")
    status = job.status()
    assert status["version"] >= 2 and 0 <= status["age_seconds"] < PATIENCE


def test_a_folder_of_links_is_followed_as_kubernetes_swaps_it(tenon):
    tenon.write("v1/d.csv", "k,v\n1,a\n")
    tenon.write("v2/d.csv", "k,v\n1,b\n")
    (tenon / "data").symlink_to("v1")
    (tenon / "mounted.csv").symlink_to("data/d.csv")
    job = Lookups(tenon, *OFTEN, table="d=mounted.csv")
    (tenon / "next").symlink_to("v2")
    (tenon / "next").rename(tenon / "data")
    job.wait_for("b")


def test_files_join_and_leave_a_glob(tenon):
    job = Lookups(tenon, *OFTEN, table="d=d*.csv")
    replace(tenon, "k,v\n2,b\n", "d2.csv")
    job.wait_for("b", key=2)
    (tenon / "d.csv").unlink()
    job.wait_for("")


def test_the_script_can_ask_for_it(tenon):
    sql = f"CREATE TABLE d WITH (path = 'd.csv', reload = INTERVAL 10 MILLISECONDS); {LOOKUP}"
    job = Lookups(tenon, sql=sql, table=None)
    replace(tenon, "k,v\n1,b\n")
    job.wait_for("b")
    assert job.end() == ""


@pytest.mark.parametrize(
    "text", ["v,k\nb,1\n", "extra,K,V\nx,1,b\n", "k;v\r\n1;b\r\n", "k,v\n9000000000,c\n1,b\n"]
)
def test_columns_are_found_by_name_in_each_version(tenon, text):
    job = Lookups(tenon, *OFTEN)
    replace(tenon, text)
    job.wait_for("b")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("k,w\n1,b\n", 'no column "v"'),
        ("k,v\n1,b\nseven,c\n", "seven"),
        ('k,v\n1,b\n2,"cut', "d.csv"),
        ("", "empty"),
        (None, "d.csv"),
    ],
)
def test_a_broken_version_leaves_the_old_one(tenon, text, words):
    job = Lookups(tenon, *OFTEN)
    (tenon / "d.csv").unlink() if text is None else replace(tenon, text)
    job.wait_to_hear('the table "d" stays at version 1: ')
    assert job.ask() == "a" and words in tenon.read("said")
    replace(tenon, "k,v\n1,c\n")
    job.wait_for("c")
    status = job.status()
    assert (status["version"], status["reload_failures"]) == (2, 1)


def test_a_repeated_primary_key_leaves_the_old_version(tenon):
    job = Lookups(tenon, *OFTEN, sql=f"CREATE TABLE d (k BIGINT PRIMARY KEY, v VARCHAR); {LOOKUP}")
    replace(tenon, "k,v\n1,b\n1,c\n")
    job.wait_to_hear("stays at version 1")
    assert job.ask() == "a"


def test_a_parquet_file_that_is_cut_off_leaves_the_old_version(tenon):
    pq.write_table(pa.table({"k": [1], "v": ["a"]}), tenon / "d.parquet")
    pq.write_table(pa.table({"k": [1], "v": ["b"]}), tenon / "next")
    job = Lookups(tenon, *OFTEN, table="d=d.parquet")
    replace(tenon, (tenon / "next").read_bytes()[:-20], "d.parquet")
    job.wait_to_hear("stays at version 1")
    assert job.ask() == "a"
    (tenon / "next").rename(tenon / "d.parquet")
    job.wait_for("b")


def test_a_file_is_not_taken_while_its_writer_pauses(tenon):
    job = Lookups(tenon, *OFTEN)
    with open(tenon / "d.csv", "wb", buffering=0) as file:
        file.write(b"k,v\n2,b\n")
        job.wait_to_hear("still being written")
        assert job.ask() == "a"
        file.write(b"1,b\n")
    job.wait_for("b")


def test_both_versions_count_toward_the_budget(tenon):
    def version(value):
        return "k,v\n" + "".join(f"{k},{value * 1000}\n" for k in range(40_000))

    tenon.write("d.csv", version("a"))
    job = Lookups(tenon, *OFTEN, "--threads", "1", sql=f"SET memory_limit = '72MB'; {LOOKUP}")
    replace(tenon, version("b"))
    job.wait_to_hear("memory_limit")
    assert job.ask() == "a" * 1000
    replace(tenon, "k,v\n1,c\n")
    job.wait_for("c")


def test_without_the_option_a_change_is_warned_of_once_and_sighup_loads_it(tenon):
    job = Lookups(tenon)
    replace(tenon, "k,v\n1,b\n")
    job.wait_to_hear("--reload")
    assert job.ask() == "a"
    replace(tenon, "k,v\n1,c\n")
    job.process.send_signal(signal.SIGHUP)
    job.wait_for("c")
    assert job.end().count("warning: ") == 1


def test_sighup_does_not_wait_for_the_interval(tenon):
    job = Lookups(tenon, "--reload", "1h", metrics="m.prom")
    replace(tenon, "k,v\n1,b\n")
    job.process.send_signal(signal.SIGHUP)
    job.wait_for("b")
    job.end()
    assert 'tenon_table_version{table="d"} 2\n' in tenon.read("m.prom")
    assert 'tenon_table_reload_failures_total{table="d"} 0\n' in tenon.read("m.prom")


def test_a_subquery_over_the_table_is_computed_again(tenon):
    sql = "SELECT v FROM e LEFT JOIN (SELECT k, count(*) AS v FROM d GROUP BY k) USING (k)"
    job = Lookups(tenon, *OFTEN, sql=sql)
    replace(tenon, "k,v\n1,a\n1,b\n")
    job.wait_for("2")


def test_a_subquery_keeps_the_version_of_the_table_that_did_not_change(tenon):
    tenon.write("b.csv", "k,w\n1,x\n")
    sql = """SELECT m FROM e JOIN (SELECT k, max(v || w) AS m FROM d JOIN 'b.csv' USING (k)
        GROUP BY k) USING (k)"""
    job = Lookups(tenon, *OFTEN, sql=sql)
    replace(tenon, "broken\n", "b.csv")
    replace(tenon, "k,v\n1,b\n")
    job.wait_for("bx")
    replace(tenon, "k,w\n1,y\n", "b.csv")
    job.wait_for("by")


@pytest.mark.parametrize("later", ["k,v\n2,b\n1,a\n", "broken\n"])
def test_a_right_join_has_one_version_to_its_end(tenon, later):
    tenon.write("d.csv", "k,v\n1,a\n2,b\n")
    sql = """CREATE STREAM e (k BIGINT) WITH (format = 'ndjson');
        SELECT e.k, v FROM e RIGHT JOIN d USING (k)"""
    inputs = ["--stream", "e=-", "--table", "d=d.csv", "--metrics", "metrics.json"]
    job = tenon.start("run", "-c", sql, *inputs, *OFTEN)
    job.stdin.write(b'{"k":1}\n')
    wait_until(lambda: tenon.metrics().get("rows_in") == 1)
    replace(tenon, later)
    rows, said = job.communicate(timeout=PATIENCE)
    assert rows == b"k,v\n1,a\n,b\n" and b"no effect" in said


def test_json_without_any_declared_column_is_no_version(tenon):
    tenon.write("d.ndjson", '{"k":1,"v":"a"}\n')
    sql = f"CREATE TABLE d (k BIGINT, v VARCHAR); {LOOKUP}"
    job = Lookups(tenon, *OFTEN, sql=sql, table="d=d.ndjson")
    replace(tenon, '{"error":"rate limit"}\n', "d.ndjson")
    job.wait_to_hear("none of its columns")
    assert job.ask() == "a"


def test_sighup_ends_a_job_without_a_table(tenon):
    job = Lookups(tenon, sql="SELECT k FROM e", table=None)
    job.process.send_signal(signal.SIGHUP)
    assert job.process.wait(PATIENCE) == -signal.SIGHUP


def test_only_the_rejects_of_a_version_that_is_taken_are_written(tenon):
    sql = f"CREATE TABLE d (k BIGINT PRIMARY KEY, v VARCHAR) WITH (rejects = true); {LOOKUP}"
    job = Lookups(tenon, *OFTEN, "--rejects", "bad", sql=sql)
    replace(tenon, "k,v\nx,never\n1,b\n1,c\n")
    job.wait_to_hear("stays at version 1")
    replace(tenon, "k,v\ny,taken\n1,d\n")
    job.wait_for("d")
    job.end()
    assert [line["raw"] for line in tenon.json_lines("bad")] == ["y,taken"]


def test_followed_parquet_files_are_not_skipped_by_the_keys_of_an_old_version(tenon):
    def write_keys(name, key):
        pq.write_table(pa.table({"k": [key]}), tenon / "draft")
        (tenon / "draft").rename(tenon / name)

    write_keys("e1.parquet", 1)
    inputs = ["--stream", "e=e*.parquet", "--table", "d=d.csv", "--metrics", "metrics.json"]
    job = tenon.start("run", "-c", "SELECT v FROM e JOIN d USING (k)", *inputs, "--follow", *OFTEN)
    assert [read_line(job.stdout), read_line(job.stdout)] == ["v", "a"]
    replace(tenon, "k,v\n500,b\n")
    wait_until(lambda: tenon.metrics()["tables"]["d"]["version"] == 2)
    write_keys("e2.parquet", 500)
    assert read_line(job.stdout) == "b"


def test_a_replay_says_that_the_run_had_another_version(tenon):
    job = Lookups(tenon, *OFTEN, "--record", "events")
    replace(tenon, "k,v\n1,b\n")
    job.wait_for("b")
    job.end()
    tenon.write("job.sql", f"CREATE STREAM e (k BIGINT); {LOOKUP}")
    assert (
        'had reloaded "d"' in tenon.ok("replay", "job.sql", "events", "--table", "d=d.csv").stderr
    )


def test_what_cannot_be_reloaded_is_named(tenon):
    assert tenon.warns("no effect", "-c", "FROM 'd.csv'", *OFTEN) == ["1,a"]
    assert "--reload: 'soon'" in tenon.fails("usage", "run", "-c", "FROM d", "--reload", "soon")
    stream = "CREATE STREAM e (k INT) WITH (reload = 1s); FROM e"
    assert "option of tables" in tenon.fails("binder", "run", "-c", stream)
    piped = f"CREATE TABLE d (k BIGINT, v VARCHAR) WITH (path = '-', reload = 1s); {LOOKUP}"
    options = ["--stream", "e=d.csv", "--follow"]
    assert "cannot be reloaded" in tenon.fails("usage", "run", "-c", piped, *options)
