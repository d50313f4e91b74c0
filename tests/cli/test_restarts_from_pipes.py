"""A restart keeps the rows that a pipe will not give again."""

import pytest
from harness import wait_until

SQL = """
CREATE STREAM o (id BIGINT, s VARCHAR) WITH (path = '-', format = 'ndjson');
CREATE TABLE u (id BIGINT) WITH (path = 'u.csv', rejects = true);
SELECT o.id, s FROM o LEFT JOIN u ON o.id = u.id"""
STATE = ["--checkpoint", "state", "--checkpoint-interval", "1h"]
JOB = ["run", "job.sql", *STATE, "-o", "out", "--rejects", "rejects", "--misses", "misses"]


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("job.sql", SQL)
    tenon.write("u.csv", "id\n0\nnone\n")


def crash(tenon, job, text, condition):
    process = tenon.start(*job)
    process.stdin.write(text.encode())
    wait_until(condition)
    process.kill()
    process.wait()


def crash_after_a_row(tenon):
    rows = '{"id":"bad"}\n{"id":1,"s":"a"}\n'
    crash(
        tenon, JOB, rows, lambda: "key" in tenon.read("misses") and "bad" in tenon.read("rejects")
    )


def test_a_crash_before_the_first_checkpoint_loses_no_written_row(tenon):
    for name in ["out", "rejects", "misses"]:
        tenon.write(name, "left by another job\n")
    crash_after_a_row(tenon)
    for name in ["out", "rejects", "misses"]:
        tenon.append(name, '{"half a li')
    tenon.ok(*JOB, input='{"id":2,"s":"b"}\n{"id":"worse"}\n')
    assert tenon.read("out") == "id,s\n1,a\n2,b\n"
    assert [line["relation"] for line in tenon.json_lines("rejects")] == ["u", "o", "o"]
    assert [line["key"] for line in tenon.json_lines("misses")] == [[1], [2]]


def test_other_columns_are_not_appended_to_the_kept_rows(tenon):
    crash_after_a_row(tenon)
    assert "another format" in tenon.fails("checkpoint", *JOB, "--format", "ndjson")
    tenon.write("job.sql", SQL.replace("o.id, s", "s"))
    assert "other columns" in tenon.fails("checkpoint", *JOB)
    assert tenon.read("out") == "id,s\n1,a\n"


def test_removing_the_checkpoint_starts_afresh(tenon):
    crash_after_a_row(tenon)
    tenon.ok(*JOB)
    (tenon / "state/checkpoint").unlink()
    tenon.ok(*JOB, input='{"id":2,"s":"b"}\n')
    assert tenon.read("out") == "id,s\n2,b\n"


@pytest.mark.parametrize("has_checkpoint", [False, True])
@pytest.mark.parametrize(
    ("form", "whole", "torn", "next_row"),
    [
        ("csv", 'id,s\n1,"a""\nb"\n', '2,"c\n""d""\n', "3,e\n"),
        ("tsv", 'id\ts\n1\t"a""\nb"\n', '2\t"c\nd', "3\te\n"),
        ("ndjson", '{"id":1,"s":"a\\"\\nb"}\n', '{"id":2,"s":"c', '{"id":3,"s":"e"}\n'),
    ],
)
def test_a_restart_never_goes_on_inside_quotes(tenon, has_checkpoint, form, whole, torn, next_row):
    job = [*JOB, "--format", form]
    if has_checkpoint:
        tenon.ok(*job)
    crash(tenon, job, '{"id":1,"s":"a\\"\\nb"}\n', lambda: tenon.read("out") == whole)
    tenon.append("out", torn)
    tenon.ok(*job, input='{"id":3,"s":"e"}\n')
    assert tenon.read("out") == whole + next_row


def test_rows_from_the_piped_side_of_a_two_way_join_are_kept(tenon):
    columns = "(k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)"
    tenon.write(
        "job.sql",
        f"""CREATE STREAM o {columns} WITH (path = 'o.csv');
        CREATE STREAM r {columns} WITH (path = '-', format = 'csv');
        SELECT o.k FROM o JOIN r ON o.k = r.k AND date_diff_within(10s, o.ts, r.ts)""",
    )
    tenon.write("o.csv", "k,ts\n7,2026-01-01\n8,2026-01-01\n")
    crash(tenon, JOB, "k,ts\n7,2026-01-01\n", lambda: tenon.read("out") == "k\n7\n")
    tenon.ok(*JOB, input="k,ts\n8,2026-01-01\n")
    assert tenon.read("out") == "k\n7\n8\n"


def test_a_piped_build_side_keeps_its_rejects_but_not_the_output(tenon):
    tenon.write(
        "job.sql",
        """CREATE STREAM o (k BIGINT) WITH (path = 'o.csv');
        CREATE STREAM r (k BIGINT) WITH (path = '-', format = 'ndjson', rejects = true);
        SELECT o.k FROM o LEFT LATEST JOIN r USING (k)""",
    )
    tenon.write("o.csv", "k\n7\n")
    job = [*JOB, "--follow"]
    crash(tenon, job, '{"k":"bad"}\n', lambda: tenon.read("rejects") and "7" in tenon.read("out"))
    tenon.ok(*JOB)
    assert tenon.read("out") == "k\n7\n"
    assert [line["relation"] for line in tenon.json_lines("rejects")] == ["r"]
