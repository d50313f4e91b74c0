"""Sorts, groups and windows that outgrow memory go through $TMPDIR, and give the same rows."""

import json
import os
from collections import Counter
from functools import cache

import pytest

ROWS = 120_000
# Whether to spill is decided between batches, so a small table must come in many.
SMALL_BATCHES = "20"
LIMIT = "SET memory_limit = '4MB';"


@cache
def rows(count):
    """An id, a key that comes three times, and a text too long to be inline."""
    keys = (id * 7919 % (count // 3) for id in range(count))
    return [(id, k, f"the text of the key {k:06}") for id, k in enumerate(keys)]


def sorted_rows(table):
    return [(id, s) for id, _, s in sorted(table, key=lambda row: (-row[1], row[0]))]


def groups(table):
    counts, sums = Counter(), Counter()
    for id, _, s in table:
        counts[s] += 1
        sums[s] += id
    return [(s, counts[s], sums[s]) for s in counts]


def running_sums(table):
    sums, result = Counter(), []
    for id, _, s in table:
        sums[s] += id
        result.append((id, sums[s]))
    return result


# Each query, and its rows in their order.
QUERIES = {
    "sort": ("SELECT id, s FROM t ORDER BY k DESC, id", sorted_rows),
    "top-n": (
        "SELECT id, s FROM t ORDER BY k DESC, id LIMIT 5 OFFSET {offset}",
        lambda table: sorted_rows(table)[-10:-5],
    ),
    "group": ("SELECT s, count(*), sum(id) FROM t GROUP BY s", groups),
    "distinct": (
        "SELECT DISTINCT s, k FROM t",
        lambda table: list(dict.fromkeys((s, k) for _, k, s in table)),
    ),
    "window": (
        "SELECT id, sum(id) OVER (PARTITION BY s ORDER BY id) FROM t ORDER BY id",
        running_sums,
    ),
    "cte read twice": (
        """WITH c AS (SELECT id, s FROM t ORDER BY k DESC, id LIMIT 1000000)
           SELECT id, s FROM c WHERE s < (SELECT max(s) FROM c)""",
        lambda table: sorted_rows(table)[3:],
    ),
}


def write_table(tenon, count):
    tenon.write("t.csv", "id,k,s\n" + as_csv(rows(count)))
    (tenon / "scratch").mkdir()


def as_csv(table):
    return "".join(",".join(map(str, row)) + "\n" for row in table)


def query_of(name, count):
    sql, compute = QUERIES[name]
    return sql.format(offset=count - 10), as_csv(compute(rows(count))).splitlines()


def variables(tenon, thresholds="", folder="scratch"):
    return {**os.environ, "TMPDIR": str(tenon / folder), "TENON_THRESHOLDS": thresholds}


def run(tenon, sql, thresholds=""):
    return tenon.quiet_rows("-c", sql, "--table", "t=t.csv", env=variables(tenon, thresholds))


def spilled_bytes(tenon, sql, thresholds=""):
    arguments = ["explain", "-c", sql, "--table", "t=t.csv", "--analyze", "--format", "json"]
    plan = json.loads(tenon.ok(*arguments, env=variables(tenon, thresholds)).stdout)
    return sum(stage["spilled_bytes"] for stage in plan["analysis"]["stages"])


@pytest.mark.parametrize("name", QUERIES)
def test_a_small_memory_limit_changes_no_row_and_leaves_no_file(tenon, name):
    write_table(tenon, ROWS)
    sql, expected = query_of(name, ROWS)
    assert run(tenon, sql) == expected
    assert run(tenon, LIMIT + sql) == expected
    assert spilled_bytes(tenon, LIMIT + sql) > 0
    assert list((tenon / "scratch").iterdir()) == []


@pytest.mark.parametrize("name", QUERIES)
def test_both_sides_of_spill_bytes(tenon, name):
    write_table(tenon, 300)
    sql, expected = query_of(name, 300)
    for size, spills in [(100_000_000, False), (1, True)]:
        thresholds = f"{SMALL_BATCHES},spill_bytes={size}"
        assert run(tenon, sql, thresholds) == expected
        assert (spilled_bytes(tenon, sql, thresholds) > 0) == spills


def test_runs_beyond_merged_runs_are_merged_in_further_passes(tenon):
    write_table(tenon, 300)
    sql, expected = query_of("sort", 300)
    written = []
    for width in (64, 3, 2):
        thresholds = f"{SMALL_BATCHES},spill_bytes=1,merged_runs={width}"
        assert run(tenon, sql, thresholds) == expected
        written.append(spilled_bytes(tenon, sql, thresholds))
    assert written[0] < written[1] < written[2]


def test_a_failure_after_a_spill_leaves_no_file(tenon):
    write_table(tenon, 300)
    sql = "SELECT sum(id)::TINYINT FROM 't.csv' GROUP BY s"
    tenon.fails("trap", "run", "-c", sql, env=variables(tenon, f"{SMALL_BATCHES},spill_bytes=1"))
    assert list((tenon / "scratch").iterdir()) == []


@pytest.mark.parametrize("folder", ["missing", "t.csv"])
def test_an_unusable_tmpdir_matters_only_to_a_run_that_spills(tenon, folder):
    write_table(tenon, 300)
    arguments = ["-c", "SELECT id FROM 't.csv' ORDER BY id DESC"]
    assert tenon.rows(*arguments, env=variables(tenon, "", folder))[:2] == ["299", "298"]
    said = tenon.fails("io", "run", *arguments, env=variables(tenon, "spill_bytes=1", folder))
    assert "TMPDIR" in said and "memory_limit" in said
