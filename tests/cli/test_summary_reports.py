"""Summaries in the JSON plan, in --analyze and in --rejects."""

import json
from decimal import Decimal

import pyarrow as pa
import pytest

DECLARE = """
CREATE STREAM o (id INT, k TEXT, v INT, ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH (path = 'o.csv');
CREATE TABLE u (k TEXT, name TEXT) WITH (path = 'u.csv');
"""
BY_NAME = "SELECT name, count(*) FROM o JOIN u USING (k) GROUP BY name"


@pytest.fixture(autouse=True)
def files(tenon):
    rows = ["1,a,3", "2,b,99999", "3,a,4", "4,c,many", "5,c,5"]
    tenon.write("o.csv", "id,k,v,ts\n" + "".join(f"{row},2026-01-01\n" for row in rows))
    tenon.write("u.csv", "k,name\na,Ada\nb,Bo\nb,Bea\n")


def explain(tenon, select, *options):
    done = tenon.ok("explain", "-c", DECLARE + select, "--format", "json", *options)
    return json.loads(done.stdout)


def outline(plan):
    """What each stage scans, the kinds of its joins, and what is then done with its rows."""
    stages = []
    for stage in [*plan.get("stages", []), plan]:
        pipeline, then = stage["pipeline"], stage.get("then") or {}
        kinds = [step["kind"] for step in pipeline["steps"] if step["step"] == "join"]
        stages.append((pipeline["relation"], kinds, then.get("operation")))
    return stages


@pytest.mark.parametrize(
    ("select", "stages"),
    [
        (BY_NAME, [("o", ["INNER"], "group"), ("groups", [], None)]),
        ("SELECT id FROM o ORDER BY v LIMIT 2", [("o", [], "sort"), ("sorted", [], None)]),
        ("SELECT rank() OVER (ORDER BY v) FROM o", [("o", [], "window"), ("windows", [], None)]),
        ("SELECT id FROM o WHERE k IN (SELECT k FROM u)", [("o", ["SEMI"], None)]),
        ("FROM o WHERE NOT EXISTS (FROM u WHERE u.k = o.k)", [("o", ["ANTI"], None)]),
        (
            "SELECT k FROM o UNION ALL SELECT k FROM u",
            [("o", [], None), ("u", [], None), ("union", [], None)],
        ),
        (
            "SELECT id, name FROM o FULL JOIN u USING (k)",
            [
                ("u", [], "window"),
                ("o", ["LEFT"], None),
                ("rows", [], "group"),
                ("rows", [], None),
                ("windows", ["ANTI"], None),
                ("union", [], None),
            ],
        ),
        (
            "SELECT time_bucket(INTERVAL 1 HOUR, ts), count(*) FROM o GROUP BY ALL",
            [("o", [], "group"), ("groups", [], None)],
        ),
    ],
)
def test_the_stages_of_a_json_plan(tenon, select, stages):
    assert outline(explain(tenon, select)) == stages


def test_json_tells_what_a_group_computes(tenon):
    plan = explain(tenon, BY_NAME)
    then = {"operation": "group", "sql": "by u.name", "computes": ["count(*)  [BIGINT]"]}
    assert plan["stages"][0]["then"] == then
    assert (plan["shape"], plan["pipeline"]["source"]) == ("summary", "stage")


def test_groups_on_a_build_side_do_not_make_the_query_a_summary(tenon):
    plan = explain(tenon, "SELECT id FROM o SEMI JOIN (SELECT DISTINCT k FROM u) USING (k)")
    assert plan["shape"] == "filter"


def test_analyze_counts_the_joins_and_the_groups(tenon):
    analysis = explain(tenon, BY_NAME, "--analyze")["analysis"]
    assert (analysis["rows_in"], analysis["rows_out"]) == (5, 3)
    assert [(join["alias"], join["rows_out"]) for join in analysis["joins"]] == [("u", 4)]
    groups = analysis["stages"][0]
    assert (groups["name"], groups["rows_in"], groups["rows_out"]) == ("groups", 4, 3)
    assert groups["spilled_bytes"] == 0

    text = tenon.ok("explain", "-c", DECLARE + BY_NAME, "--analyze").stdout
    assert "  stage     groups\n    rows      4 in, 3 out\n" in text


def test_analyze_gives_no_stage_a_false_count(tenon):
    stages = explain(tenon, BY_NAME, "--analyze")["analysis"]["stages"]
    assert {stage["rows_out"] for stage in stages} == {3}


@pytest.mark.parametrize(
    ("select", "rows"),
    [
        ("SELECT k, count(*), sum(v * v) FROM o GROUP BY k", ["a,2,25", "c,1,25"]),
        ("SELECT v * v, count(*) FROM o GROUP BY 1", ["9,1", "16,1", "25,1"]),
        ("SELECT count(*) FROM o WHERE v * v > 9", ["2"]),
        ("SELECT id FROM o ORDER BY v * v DESC", ["5", "3", "1"]),
    ],
)
def test_a_row_that_is_rejected_counts_in_no_summary(tenon, select, rows):
    assert tenon.rows("-c", DECLARE + select, "--rejects", "rejects") == rows
    assert [reject["position"] for reject in tenon.json_lines("rejects")] == ["line 3", "line 5"]


def test_a_trap_after_the_groups_has_no_row_to_reject(tenon):
    select = "SELECT k, sum(v)::SMALLINT FROM o GROUP BY k"
    said = tenon.fails("trap", "run", "-c", DECLARE + select, "--rejects", "rejects")
    assert "sum(o.v) = 99999" in said
    assert [reject["position"] for reject in tenon.json_lines("rejects")] == ["line 5"]


@pytest.mark.parametrize("kind", ["--table", "--stream"])
def test_a_rejected_row_shows_the_values_of_each_arrow_layout(tenon, kind):
    long = "a text of more than twelve bytes"
    table = pa.table(
        {
            "v": pa.array([1, 99999, 2, 99999, 3], pa.int32()),
            "text": pa.array(["a", long, "a", None, None], pa.string_view()),
            "code": pa.array(["x", None, "x", "y", "y"]).dictionary_encode(),
            "price": pa.array([1, Decimal("-2.5"), 3, None, None], pa.decimal128(9, 2)),
        }
    )
    with pa.ipc.new_file(tenon / "t.arrow", table.schema) as file:
        file.write(table)
    sql = "SELECT text, code, sum(price), sum(v * v) FROM t GROUP BY ALL"
    rows = tenon.rows("-c", sql, kind, "t=t.arrow", "--rejects", "rejects")
    assert rows == ["a,x,4.00,5", ",y,,9"]
    assert [reject["row"] for reject in tenon.json_lines("rejects")] == [
        {"v": 99999, "text": long, "code": None, "price": -2.5},
        {"v": 99999, "text": None, "code": "y", "price": None},
    ]
