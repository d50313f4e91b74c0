"""--checkpoint. tests/integration/test_crashes.py kills jobs at random moments."""

import random
import resource

import pytest
from harness import PATIENCE, read_line, wait_until

SQL = """
CREATE STREAM o (id BIGINT, k BIGINT) WITH (path = 'o.csv');
CREATE STREAM r (k BIGINT, v VARCHAR) WITH (path = 'r.csv');
SELECT id, v FROM o LEFT LATEST JOIN r USING (k)"""
JOB = ["run", "job.sql", "--checkpoint", "state"]
TO_FILES = [*JOB, "-o", "out.csv", "--rejects", "rejects", "--misses", "misses"]
CHECKPOINT = "state/checkpoint"


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("job.sql", SQL)
    tenon.write("o.csv", "id,k\n1,7\n2,8\nbad,7\n")
    tenon.write("r.csv", "k,v\n7,a\n")


def written(tenon):
    paths = [tenon / name for name in ["out.csv", "rejects", "misses", CHECKPOINT]]
    return [(path.read_bytes(), path.stat().st_mtime_ns) for path in paths]


def test_a_finished_job_started_again_changes_nothing(tenon):
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n"
    before = written(tenon)
    tenon.write("job.sql", "-- Only the spacing differs.\n" + SQL.replace(" ", "  "))
    tenon.ok(*TO_FILES, "--threads", "3")
    assert written(tenon) == before


def test_a_restart_cuts_every_output_back_and_goes_on(tenon):
    tenon.ok(*TO_FILES)
    for name in ["out.csv", "rejects", "misses"]:
        tenon.append(name, "written after the checkpoint\nand half a li")
    tenon.append("r.csv", "8,b\n")
    tenon.append("o.csv", "3,7\n4,8\n5,9\nworse,7\n")
    tenon.ok(*TO_FILES, "--metrics", "metrics.json")
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n3,a\n4,b\n5,\n"
    assert [line["position"] for line in tenon.json_lines("rejects")] == ["line 4", "line 8"]
    assert [line["key"] for line in tenon.json_lines("misses")] == [[8], [9]]
    assert tenon.metrics()["rows_in"] == 7


def test_sigterm_takes_a_checkpoint_and_the_folder_is_locked_until_then(tenon):
    process = tenon.start(*TO_FILES, "--follow", "--checkpoint-interval", "1h")
    wait_until(lambda: tenon.read("rejects"))
    assert "another tenon process" in tenon.fails("checkpoint", *TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n"
    wait_until((tenon / CHECKPOINT).exists)
    (tenon / CHECKPOINT).unlink()
    tenon.append("o.csv", "3,7\n")
    wait_until(lambda: "3,a" in tenon.read("out.csv"))
    assert not (tenon / CHECKPOINT).exists()
    process.terminate()
    assert process.wait(PATIENCE) == 0 and (tenon / CHECKPOINT).exists()

    tenon.append("o.csv", "4,7\n")
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n3,a\n4,a\n"


def test_a_kill_before_the_first_checkpoint_starts_afresh(tenon):
    process = tenon.start(*TO_FILES, "--follow", "--checkpoint-interval", "1h")
    wait_until(lambda: tenon.read("rejects"))
    process.kill()
    process.wait()
    (tenon / CHECKPOINT).unlink(missing_ok=True)
    tenon.write("state/checkpoint.tmp", "half of one")
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n"
    assert len(tenon.json_lines("rejects")) == len(tenon.json_lines("misses")) == 1


def test_rows_that_wait_in_the_middle_of_a_batch_are_read_again(tenon):
    tenon.write(
        "job.sql",
        """CREATE STREAM o (id BIGINT, ts TIMESTAMP) WITH (path = 'o.csv');
        CREATE STREAM r (v VARCHAR, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)
          WITH (path = 'r.csv');
        SELECT id, v FROM o ASOF JOIN r ON o.ts >= r.ts""",
    )
    tenon.write("o.csv", "id,ts\n1,2026-01-02\n2,2026-01-06\n3,2026-01-02\n")
    tenon.write("r.csv", "v,ts\na,2026-01-01\nb,2026-01-04\n")
    process = tenon.start(*TO_FILES, "--follow")
    wait_until(lambda: tenon.read("out.csv") == "id,v\n1,a\n")
    process.terminate()
    assert process.wait(PATIENCE) == 0
    tenon.append("r.csv", "c,2026-01-05\n")
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,c\n3,a\n"


def test_a_finished_two_way_join_refuses_rows_whose_matches_it_has_released(tenon):
    columns = "(k BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)"
    tenon.write(
        "job.sql",
        f"""CREATE STREAM o {columns} WITH (path = 'o.csv');
        CREATE STREAM r {columns} WITH (path = 'r.csv');
        SELECT o.k FROM o JOIN r ON o.k = r.k AND date_diff_within(10s, o.ts, r.ts)""",
    )
    for name in ["o.csv", "r.csv"]:
        tenon.write(name, "k,ts\n7,2026-01-01\n")
    tenon.ok(*TO_FILES)
    tenon.ok(*TO_FILES)
    tenon.append("r.csv", "7,2026-01-01\n")
    assert '"r" has new rows' in tenon.fails("checkpoint", *TO_FILES)
    assert tenon.read("out.csv") == "k\n7\n"


def test_tables_are_read_again_but_their_rejects_are_not_repeated(tenon):
    sql = SQL.replace("STREAM r", "TABLE r").replace("'r.csv'", "'r.csv', rejects = true")
    tenon.write("job.sql", sql)
    tenon.write("r.csv", "k,v\nseven,x\n7,a\n")
    tenon.ok(*TO_FILES)
    tenon.write("r.csv", "k,v\nseven,x\n7,new\n")
    tenon.append("o.csv", "3,7\n")
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n3,new\n"
    assert [line["relation"] for line in tenon.json_lines("rejects")] == ["r", "o"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.sql", SQL.replace("LEFT ", "")),
        ("o.csv", "id,k\n1,7\n"),
        ("o.csv", "id,k\n5,5\n6,6\n777,7\n8,8\n"),
        ("r.csv", "k,v\n9,z\n8,y\n"),
        ("out.csv", "id,v\n"),
        ("out.csv", "some other file, which is longer\n"),
        ("misses", ""),
    ],
)
def test_a_change_since_the_checkpoint_is_refused_and_nothing_is_cut(tenon, name, text):
    tenon.ok(*TO_FILES)
    tenon.append("rejects", "later\n")
    tenon.write(name, text)
    before = written(tenon)
    said = tenon.fails("checkpoint", *TO_FILES)
    assert name == "job.sql" or name in said
    assert written(tenon) == before


def test_a_change_of_the_output_format_is_refused(tenon):
    tenon.ok(*TO_FILES)
    assert "ndjson" in tenon.fails("checkpoint", *TO_FILES, "--format", "ndjson")
    assert "standard output" in tenon.fails("checkpoint", *JOB)


def test_a_damaged_checkpoint_is_refused(tenon):
    tenon.ok(*TO_FILES)
    tenon.append("o.csv", "3,7\n")
    whole = (tenon / CHECKPOINT).read_bytes()
    places = [0, len(whole) - 1, *random.Random(1).sample(range(len(whole)), 3)]
    flipped = [whole[:i] + bytes([whole[i] ^ 0x40]) + whole[i + 1 :] for i in places]
    for damaged in [whole + b"\0", *flipped, *(whole[:i] for i in places)]:
        (tenon / CHECKPOINT).write_bytes(damaged)
        assert CHECKPOINT in tenon.fails("checkpoint", *TO_FILES)
        assert tenon.read("out.csv") == "id,v\n1,a\n2,\n"


def test_a_full_disk_leaves_the_previous_checkpoint_usable(tenon):
    tenon.ok(*TO_FILES)
    previous = (tenon / CHECKPOINT).read_bytes()
    tenon.append("r.csv", "".join(f"{k},value {k}\n" for k in range(100, 5000)))
    tenon.append("o.csv", "3,100\n")

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    assert "state/" in tenon.fails("io", *TO_FILES, preexec_fn=small_disk)
    assert (tenon / CHECKPOINT).read_bytes() == previous
    assert not (tenon / "state/checkpoint.tmp").exists()
    tenon.ok(*TO_FILES)
    assert tenon.read("out.csv") == "id,v\n1,a\n2,\n3,value 100\n"


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "out.parquet"],
        ["-o", "out.csv.gz"],
        ["-o", "out", "--format", "table"],
        ["--format", "arrow"],
        ["--record", "events"],
    ],
)
def test_what_cannot_be_resumed_is_refused_before_anything_is_written(tenon, options):
    assert "--checkpoint cannot" in tenon.fails("usage", *JOB, *options)
    assert tenon.names() == ["job.sql", "o.csv", "r.csv"]


def test_standard_input_and_output_say_what_they_cannot_promise(tenon):
    piped = [*JOB, "--stream", "o=-"]
    done = tenon.ok(*piped, input="id,k\n1,7\n")
    assert "cannot be rewound" in done.stderr and "at least once" in done.stderr
    assert tenon.ok(*piped, input="id,k\n2,7\n").stdout == "id,v\n2,a\n"


def test_rows_from_standard_input_are_not_cut_away(tenon):
    piped = [*JOB, "--stream", "o=-", "-o", "out.csv"]
    tenon.ok(*piped, input="id,k\n1,7\n")
    process = tenon.start(*piped, "--checkpoint-interval", "1h")
    assert "cannot be rewound" in read_line(process.stderr)
    process.stdin.write(b"id,k\n2,7\n")
    wait_until(lambda: "2,a" in tenon.read("out.csv"))
    process.kill()
    process.wait()
    tenon.append("out.csv", "half a li")
    tenon.ok(*piped, input="id,k\n3,7\n")
    assert tenon.read("out.csv") == "id,v\n1,a\n2,a\n3,a\n"
