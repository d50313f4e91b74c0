"""--rejects, --misses, late rows and --metrics."""

import base64
import json
import re

import pytest

DECLARE = """
CREATE STREAM o (id BIGINT, k BIGINT, v INTEGER) WITH (path = 'o.csv');
CREATE TABLE u (k BIGINT, least INTEGER, active BOOLEAN) WITH (path = 'u.csv'{});
"""


@pytest.mark.parametrize("threads", ["1", "3"])
def test_rows_in_equal_rows_joined_dropped_and_rejected(tenon, threads):
    count = 60_000
    malformed, trapping = set(range(7, count, 1000)), set(range(12, count, 500))
    value = {**dict.fromkeys(malformed, "many"), **dict.fromkeys(trapping, "99999")}
    tenon.write(
        "o.csv", "id,k,v\n" + "".join(f"{i},{i % 2},{value.get(i, 3)}\n" for i in range(count))
    )
    tenon.write("u.csv", "k,least,active\n0,1,true\n")
    sql = DECLARE.format("") + "SELECT id, v * v FROM o JOIN u USING (k)"
    reports = ["--rejects", "rejects", "--misses", "misses", "--metrics", "metrics.json"]
    done = tenon.ok("run", "-c", sql, "--threads", threads, *reports)

    joined = [i for i in range(0, count, 2) if i not in trapping]
    assert done.stdout.splitlines()[1:] == [f"{i},9" for i in joined]
    rejects = tenon.json_lines("rejects")
    assert [(r["source"], r["position"], r["raw"].strip()) for r in rejects] == [
        ("o.csv", f"line {i + 2}", f"{i},{i % 2},{value[i]}") for i in sorted(value)
    ]
    assert "many" in rejects[0]["reason"] and "99999" in rejects[1]["reason"]
    assert len(joined) + len(tenon.json_lines("misses")) + len(rejects) == count
    assert f"{len(rejects)} rows rejected" in done.stderr
    metrics = tenon.metrics()
    assert (metrics["rows_in"], metrics["rows_out"]) == (count, len(joined))
    assert metrics["rejected_rows"] == len(rejects)


def test_a_bad_build_row_stops_the_run_unless_its_relation_opts_in(tenon):
    tenon.write("o.csv", "id,k,v\n1,7,1\n")
    tenon.write("u.csv", "k,least,active\nseven,1,true\n7,2,true\n")
    select = "SELECT id, least FROM o JOIN u USING (k)"
    said = tenon.fails("input", "run", "-c", DECLARE.format("") + select, "--rejects", "rejects")
    assert "u.csv" in said and "seven" in said

    opted_in = DECLARE.format(", rejects = true") + select
    assert tenon.rows("-c", opted_in, "--rejects", "rejects") == ["1,2"]
    assert [(r["relation"], r["position"]) for r in tenon.json_lines("rejects")] == [
        ("u", "line 2")
    ]


def test_a_rejected_row_without_text_is_shown_by_its_values(tenon):
    tenon.ok("run", "-c", "SELECT * FROM (VALUES (3), (99999)) t(v)", "-o", "o.parquet")
    assert tenon.rows("-c", "SELECT v * v FROM 'o.parquet'", "--rejects", "rejects") == ["9"]
    (reject,) = tenon.json_lines("rejects")
    assert (reject["position"], reject["row"]) == ("row 2", {"v": 99999})


@pytest.mark.parametrize("kind", ["INNER", "LEFT"])
def test_each_miss_has_its_reason(tenon, kind):
    tenon.write("o.csv", "id,k,v\n1,7,5\n2,,5\n3,9,5\n4,8,5\n5,7,0\n")
    tenon.write("u.csv", "k,least,active\n7,1,true\n8,1,false\n")
    select = f"SELECT id FROM o {kind} JOIN u ON o.k = u.k AND u.active AND o.v >= u.least"
    tenon.ok("run", "-c", DECLARE.format("") + select, "--misses", "misses")
    misses = tenon.json_lines("misses")
    assert {(miss["join"], miss["source"]) for miss in misses} == {("u", "o.csv")}
    assert [(m["position"], m["key"], m["reason"], m.get("conjunct")) for m in misses] == [
        ("line 3", [None], "null_key", None),
        ("line 4", [9], "no_such_key", None),
        ("line 5", [8], "filtered", "u.active"),
        ("line 6", [7], "residual", "o.v >= u.least"),
    ]


def test_an_asof_miss_says_that_there_is_no_version(tenon):
    tenon.write("o.csv", "id,k,v\n1,7,0\n2,7,1\n")
    tenon.write("u.csv", "k,least,active\n7,1,true\n")
    sql = DECLARE.format("") + "SELECT id FROM o ASOF JOIN u ON o.k = u.k AND o.v >= u.least"
    assert tenon.rows("-c", sql, "--misses", "misses") == ["2"]
    assert [miss["reason"] for miss in tenon.json_lines("misses")] == ["no_version"]


def test_a_late_row_is_warned_of_and_kept(tenon):
    tenon.write("o.csv", "id,ts\n1,2026-01-01 00:00:30\n2,2026-01-01 00:00:10\n")
    tenon.write("r.csv", "v,ts\n5,2026-01-01 00:00:00\n")
    sql = """
    CREATE STREAM o (id INT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
      WITH (path = 'o.csv');
    CREATE STREAM r (v INT, ts TIMESTAMP) WITH (path = 'r.csv');
    SELECT id, v FROM o LEFT ASOF JOIN r ON o.ts >= r.ts"""
    done = tenon.ok("run", "-c", sql)
    assert done.stdout == "id,v\n1,5\n"
    assert "line 3" in done.stderr and "1 late row not joined" in done.stderr

    tenon.ok("run", "-c", sql, "--rejects", "rejects")
    assert [(r["position"], r["late"]) for r in tenon.json_lines("rejects")] == [("line 3", True)]


def test_users_text_stays_text(tenon):
    key = '=cmd"\\\x1b[2J'
    tenon.write("o.ndjson", json.dumps({"k": key}) + "\n")
    sql = """SELECT k FROM 'o.ndjson' LEFT JOIN (VALUES ('a')) "x""\n\\y"(k) USING (k)"""
    reports = ["--misses", "misses", "--metrics", "metrics.prom"]
    assert tenon.rows("-c", sql, "--escape-formulas", *reports) == ['"\'=cmd""\\\x1b[2J"']
    assert [(m["join"], m["key"]) for m in tenon.json_lines("misses")] == [('x"\n\\y', [key])]
    sample = r'tenon_\w+(\{join="([^"\\]|\\["\\n])+"\})? [\d.]+'
    lines = tenon.read("metrics.prom").splitlines()
    assert all(line.startswith("# ") or re.fullmatch(sample, line) for line in lines)
    assert any('join="x\\"' in line for line in lines)

    assert "\x1b" not in tenon.ok("run", "-c", sql, "--format", "table").stdout
    assert "\x1b" not in tenon.ok("explain", "-c", sql, "--analyze").stdout
    assert "\x1b" not in tenon.fails("trap", "run", "-c", "SELECT k::INT FROM 'o.ndjson'")


def test_metrics_are_written_when_a_run_fails(tenon):
    sql = "SELECT v * v FROM (VALUES (3), (99999)) t(v)"
    tenon.fails("trap", "run", "-c", sql, "--metrics", "metrics.json")
    assert tenon.metrics()["rows_out"] == 1


def test_a_reject_that_is_no_utf8_keeps_its_bytes(tenon):
    tenon.write("bytes.ndjson", b'{"v":"a"}\n{"v":"\xff\xfe"}\n{"v":\n')
    sql = "CREATE STREAM e (v VARCHAR) WITH (path = 'bytes.ndjson'); FROM e"
    assert tenon.rows("-c", sql, "--rejects", "rejects") == ["a"]
    kept = [line.get("raw_base64") for line in tenon.json_lines("rejects")]
    assert kept == [base64.b64encode(b'{"v":"\xff\xfe"}').decode(), None]
