"""Summaries of streams: --follow, --checkpoint, --record and `tenon replay`."""

import json

import pytest
from harness import PATIENCE, wait_until

DECLARE = """
CREATE STREAM o (k TEXT, v INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '2' SECOND);
"""
WINDOWS = """SELECT second(time_bucket(INTERVAL 10 SECOND, ts)) AS start, k, sum(v) AS total
             FROM o GROUP BY time_bucket(INTERVAL 10 SECOND, ts), k"""
TOTALS = "SELECT k, sum(v) AS total FROM o GROUP BY k"
JOB = ["run", "job.sql", "--stream", "o=o.csv"]
SAVED = [*JOB, "--checkpoint", "state", "-o", "out.csv"]
FIRST_WINDOW = "start,k,total\n0,b,5\n0,a,2\n"


def at(second):
    return f"2026-01-01 00:00:{second:02}"


def append(tenon, *rows):
    tenon.append("o.csv", "".join(f"{k},{v},{at(second)}\n" for k, v, second in rows))


def job(tenon, select):
    """The last row closes the first window, and leaves the second open."""
    tenon.write("job.sql", DECLARE + select)
    tenon.write("o.csv", "k,v,ts\n")
    append(tenon, ("b", 1, 1), ("a", 2, 5), ("a", 8, 11), ("b", 4, 9), ("a", 16, 12))


def follow_to_the_first_window(tenon, *arguments):
    process = tenon.start(*arguments, "--follow")
    wait_until(lambda: tenon.read("out.csv") == FIRST_WINDOW)
    process.terminate()
    said = process.communicate(timeout=PATIENCE)[1].decode()
    assert process.returncode == 0, said
    return said


def replayed(tenon):
    lines = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    return [tuple(json.loads(line)["row"].values()) for line in lines]


@pytest.mark.parametrize(
    ("select", "named"),
    [
        (TOTALS, "GROUP BY"),
        ("SELECT count(*) FROM o", "aggregate"),
        ("SELECT DISTINCT k FROM o", "DISTINCT"),
        ("FROM o ORDER BY ts LIMIT 1", "ORDER BY"),
        (WINDOWS + " ORDER BY total", "ORDER BY"),
        ("SELECT rank() OVER (ORDER BY ts) FROM o", "window function"),
        ("FROM o FULL JOIN (VALUES ('a')) u(k) USING (k)", "FULL JOIN"),
        ("SELECT k FROM o UNION SELECT 'a'", "UNION"),
    ],
)
def test_what_could_never_finish_is_refused_with_the_cure(tenon, select, named):
    job(tenon, select)
    error, *_, cure = tenon.fails("unsupported", *JOB, "--follow").splitlines()
    assert named in error and "could never finish" in error
    assert "time_bucket" in cure and "table(o)" in cure


def test_a_live_stream_is_not_summarised_in_a_subquery(tenon):
    job(tenon, "FROM o WHERE v > (SELECT avg(v) FROM o)")
    assert "table(o)" in tenon.fails("unsupported", *JOB, "--follow")


def test_what_a_stream_holds_now_may_be_summarised(tenon):
    job(tenon, TOTALS.replace("FROM o", "FROM table(o)"))
    assert tenon.ok(*JOB).stdout == "k,total\nb,5\na,26\n"


def test_a_stop_without_a_checkpoint_warns_of_the_open_windows(tenon):
    job(tenon, WINDOWS)
    said = follow_to_the_first_window(tenon, *JOB, "-o", "out.csv")
    assert "still open" in said and "--checkpoint" in said
    assert tenon.read("out.csv") == FIRST_WINDOW


def test_open_windows_and_the_watermark_outlive_a_restart(tenon):
    job(tenon, WINDOWS)
    assert follow_to_the_first_window(tenon, *SAVED, "--rejects", "rejects") == ""
    append(tenon, ("a", 32, 3), ("b", 64, 13), ("a", 128, 14), ("a", 256, 25))
    tenon.ok(*SAVED, "--rejects", "rejects")
    assert tenon.read("out.csv") == FIRST_WINDOW + "10,a,152\n10,b,64\n20,a,256\n"
    (reject,) = tenon.json_lines("rejects")
    assert (reject["position"], reject["late"]) == ("line 7", True)


def test_a_checkpoint_of_other_windows_is_refused(tenon):
    job(tenon, WINDOWS)
    follow_to_the_first_window(tenon, *SAVED)
    for other in (WINDOWS.replace("10 SECOND", "20 SECOND"), WINDOWS.replace("sum(", "sum(2 * ")):
        tenon.write("job.sql", DECLARE + other)
        tenon.fails("checkpoint", *SAVED)
        assert tenon.read("out.csv") == FIRST_WINDOW


@pytest.mark.parametrize("select", [TOTALS, WINDOWS], ids=["totals", "windows"])
def test_a_finished_summary_is_given_once_and_takes_no_more_rows(tenon, select):
    job(tenon, select)
    whole = tenon.ok(*JOB).stdout
    for _ in range(2):
        tenon.ok(*SAVED)
        assert tenon.read("out.csv") == whole
    append(tenon, ("a", 32, 13))
    assert '"o" has new rows' in tenon.fails("checkpoint", *SAVED)
    assert tenon.read("out.csv") == whole


def test_a_summary_that_failed_starts_afresh(tenon):
    job(tenon, TOTALS)
    append(tenon, ("a", "many", 13))
    tenon.fails("input", *SAVED, "--checkpoint-interval", "1ms")
    job(tenon, TOTALS)
    tenon.ok(*SAVED)
    assert tenon.read("out.csv") == "k,total\nb,5\na,26\n"


@pytest.mark.parametrize(
    ("select", "rows"),
    [(TOTALS, [("b", 5), ("a", 26)]), (WINDOWS, [(0, "b", 5), (0, "a", 2), (10, "a", 24)])],
    ids=["totals", "windows"],
)
def test_a_recording_gives_the_same_summary(tenon, select, rows):
    job(tenon, select)
    live = tenon.ok(*JOB, "--record", "events", "--format", "ndjson").stdout.splitlines()
    assert replayed(tenon) == [tuple(json.loads(line).values()) for line in live] == rows


def test_a_recording_that_was_stopped_leaves_its_windows_open(tenon):
    job(tenon, WINDOWS)
    follow_to_the_first_window(tenon, *JOB, "-o", "out.csv", "--record", "events")
    assert replayed(tenon) == [(0, "b", 5), (0, "a", 2)]


def test_replay_sums_up_a_whole_stream_only_if_it_has_an_end(tenon):
    job(tenon, TOTALS)
    row = {"stream": "o", "row": {"k": "a", "v": 1, "ts": at(1)}}
    tenon.write("events", json.dumps(row) + "\n")
    assert "could never finish" in tenon.fails("unsupported", "replay", "job.sql", "events")
    tenon.append("events", json.dumps({"stream": "o", "signal": "end"}))
    assert replayed(tenon) == [("a", 1)]
