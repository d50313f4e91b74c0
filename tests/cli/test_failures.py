"""One clear error for each failure, no partial output, and the limits."""

import os
import resource
import signal

import pytest
from harness import PATIENCE, is_sanitized, wait_until

DECLARE = "CREATE STREAM o (id BIGINT, v INTEGER) WITH (path = 'o.csv');"
GOOD_ROWS = "id,v\n" + "".join(f"{i},1\n" for i in range(100_000))


def limit(which, size):
    return {"preexec_fn": lambda: resource.setrlimit(which, (size, size))}


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize(
    ("kind", "select", "last_row", "words"),
    [
        ("syntax", "SELECT FROM WHERE", "", []),
        ("binder", "SELECT w FROM o", "", ['"w"']),
        ("unsupported", "SELECT id FROM o GROUP BY CUBE (id)", "", ["CUBE"]),
        ("io", "SELECT * FROM o JOIN 'gone.csv' USING (id)", "", ["gone.csv"]),
        ("input", "SELECT * FROM o", "5,many\n", ["o.csv", "line 100002", "v", "many"]),
        ("trap", "SELECT v * v FROM o", "5,99999\n", ["o.csv", "line 100002", "99999"]),
    ],
)
def test_a_failure_leaves_the_output_as_it_was(tenon, output, kind, select, last_row, words):
    tenon.write("o.csv", GOOD_ROWS + last_row)
    run = ["run", "-c", DECLARE + select, "-o", output]
    first_line = tenon.fails(kind, *run).splitlines()[0]
    assert first_line.startswith("error[") and all(word in first_line for word in words)
    assert tenon.names() == ["o.csv"]

    tenon.write(output, "earlier")
    tenon.fails(kind, *run)
    assert tenon.read(output) == "earlier"


def test_a_missing_script_and_a_missing_folder_are_named(tenon):
    assert "gone.sql" in tenon.fails("io", "run", "gone.sql")
    assert "gone/out.csv" in tenon.fails("io", "run", "-c", "SELECT 1", "-o", "gone/out.csv")


def test_a_full_disk_leaves_the_output_as_it_was(tenon):
    tenon.write("o.csv", GOOD_ROWS)
    tenon.write("out.csv", "earlier")
    run = ["run", "-c", DECLARE + "SELECT * FROM o"]
    assert "out.csv" in tenon.fails(
        "io", *run, "-o", "out.csv", **limit(resource.RLIMIT_FSIZE, 4096)
    )
    assert tenon.read("out.csv") == "earlier"
    assert tenon.names() == ["o.csv", "out.csv"]
    with open("/dev/full", "w") as full:
        assert "No space" in tenon.fails("io", *run, stdout=full)


def test_a_closed_standard_error_sends_no_warning_into_a_file(tenon):
    tenon.write("o.csv", "id,v\n1,many\n")
    run = ["run", "-c", DECLARE + "SELECT * FROM o", "--rejects", "rejects"]
    tenon.ok(*run, preexec_fn=lambda: os.close(2))
    assert [line["position"] for line in tenon.json_lines("rejects")] == ["line 2"]


def test_an_interrupted_bounded_run_leaves_no_output(tenon):
    tenon.write("o.csv", GOOD_ROWS)
    sql = "SELECT a.id FROM 'o.csv' a, 'o.csv' b, 'o.csv' c WHERE (a.id + b.id + c.id) % 2 = 5"
    process = tenon.start("run", "-c", sql, "-o", "out.csv", "--record", "events")
    wait_until((tenon / "events").exists)
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE) == 130
    assert tenon.names() == ["events", "o.csv"]


OVER_THE_LIMIT = {
    "sql": lambda: ("SELECT 1 --" + "x" * (16 << 20), ""),
    "nesting": lambda: ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, ""),
    "relations": lambda: (
        "SELECT 1 FROM " + ",".join(f"'o.csv' t{i}" for i in range(65)),
        "a\n1\n",
    ),
    "columns": lambda: ("SELECT * FROM 'o.csv'", ",".join(f"c{i}" for i in range(4097)) + "\n"),
    "record": lambda: ("SELECT * FROM 'o.csv'", "a\n" + "x" * (65 << 20) + "\n"),
    "memory": lambda: (
        "SET memory_limit = '1MB'; SELECT b.t FROM 'o.csv' a JOIN 'o.csv' b USING (t)",
        "t\n" + "".join(f"a key of some length {i}\n" for i in range(200_000)),
    ),
}


@pytest.mark.parametrize("name", OVER_THE_LIMIT)
def test_each_limit_is_refused_under_a_cap_on_memory(tenon, name):
    sql, rows = OVER_THE_LIMIT[name]()
    tenon.write("job.sql", sql)
    tenon.write("o.csv", rows)
    # A sanitizer reserves terabytes of address space.
    cap = {} if is_sanitized() else limit(resource.RLIMIT_AS, 2 << 30)
    assert "out of memory" not in tenon.fails("limit", "run", "job.sql", "--threads", "2", **cap)


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer holds on to freed memory")
def test_a_driving_file_ten_times_larger_takes_no_more_memory(tenon):
    tenon.write("u.csv", "k,name\n" + "".join(f"{k},user {k}\n" for k in range(1000)))
    block = "".join(f"{i},{i % 1000}\n" for i in range(100_000))
    sql = "SELECT * FROM 'o.csv' JOIN 'u.csv' USING (k)"
    peaks = []
    for copies in (8, 80):
        tenon.write("o.csv", "id,k\n" + block * copies)
        process = tenon.start("run", "-c", sql, "-o", "/dev/null", "--threads", "2", measured=True)
        peaks.append(tenon.peak_memory(process))
    assert peaks[1] < peaks[0] + (16 << 20)
