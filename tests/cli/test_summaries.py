"""The rows of a summary and their order, however the work is cut."""

import math
import os
import random
from collections import Counter

import pytest

STAGE_ROWS = 4096
MOST_STAGES = 512


def write_amounts(tenon, count):
    """Doubles so unlike in size that their sum depends on the order of the additions."""
    rng = random.Random(1)
    rows = [(rng.randrange(50), rng.uniform(-1, 1) * 10 ** rng.randrange(12)) for _ in range(count)]
    tenon.write("t.csv", "k,x\n" + "".join(f"{k},{x!r}\n" for k, x in rows))
    return rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(x), avg(x), stddev(x) FROM t",
        "SELECT k, sum(x), first(x), last(x), count(DISTINCT x) FROM t GROUP BY k",
        "SELECT x FROM t ORDER BY k LIMIT 3000",
        "SELECT sum(x) OVER (PARTITION BY k) FROM t",
    ],
)
def test_threads_change_no_digit(tenon, sql):
    write_amounts(tenon, 20_000)
    small_chunks = {**os.environ, "TENON_THRESHOLDS": "chunk_bytes=20000,lane_rows=100"}
    arguments = ["-c", sql, "--table", "t=t.csv", "--threads"]
    alone = tenon.rows(*arguments, "1")
    assert alone
    assert tenon.rows(*arguments, "4") == alone
    assert tenon.rows(*arguments, "4", env=small_chunks) == alone


@pytest.mark.parametrize("threads", ["1", "4"])
def test_groups_come_in_order_of_first_appearance(tenon, threads):
    rows = write_amounts(tenon, 70_000)
    sql = "SELECT k, count(*), sum(x) FROM 't.csv' GROUP BY k"
    groups = [line.split(",") for line in tenon.rows("-c", sql, "--threads", threads)]
    counts = Counter(k for k, _ in rows)
    assert [(int(k), int(count)) for k, count, _ in groups] == list(counts.items())
    first_sum = math.fsum(x for k, x in rows if k == rows[0][0])
    assert float(groups[0][2]) == pytest.approx(first_sum)


@pytest.mark.parametrize("count", [STAGE_ROWS - 1, STAGE_ROWS, STAGE_ROWS + 1])
def test_both_sides_of_stage_rows(tenon, count):
    tenon.write("t.csv", "n\n" + "".join(f"{n}\n" for n in range(count)))
    sql = "SELECT n, count(*) FROM 't.csv' GROUP BY n ORDER BY n DESC"
    assert tenon.rows("-c", sql) == [f"{n},1" for n in reversed(range(count))]


def union_of(branches):
    return " UNION ALL ".join(f"SELECT {n} AS n" for n in range(branches))


def test_both_sides_of_the_limit_on_stages(tenon):
    plan = tenon.ok("explain", "-c", union_of(MOST_STAGES)).stdout
    assert plan.count("stage     union") == MOST_STAGES
    for sql in (union_of(MOST_STAGES + 1), union_of(MOST_STAGES) + " ORDER BY n"):
        assert f"more than {MOST_STAGES} stages" in tenon.fails("limit", "explain", "-c", sql)


@pytest.mark.parametrize("kind", ["--table", "--stream"])
def test_a_pipe_may_be_summarised(tenon, kind):
    sql = "SELECT k, count(*) FROM t GROUP BY k"
    assert tenon.rows("-c", sql, kind, "t=-", input="k\nb\na\nb\n") == ["b,2", "a,1"]


def test_the_longest_prefix_wins(tenon):
    tenon.write("c.csv", "id,num\n1,+4420700\n2,+4416100\n3,+9990000\n")
    tenon.write("p.csv", "prefix,zone\n+44,UK\n+4420,London\n")
    sql = """SELECT c.id, p.zone FROM 'c.csv' c LEFT JOIN LATERAL (
               SELECT zone FROM 'p.csv' p WHERE starts_with(c.num::VARCHAR, p.prefix::VARCHAR)
               ORDER BY length(p.prefix::VARCHAR) DESC LIMIT 1) p ON true"""
    assert tenon.rows("-c", sql) == ["1,London", "2,UK", "3,"]
