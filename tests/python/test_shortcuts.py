"""Ways of joining that the data chooses, each against DuckDB on both sides of its threshold."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa
import pytest
import tenon


def by_duckdb(sql, **tables):
    with duckdb.connect(config={"threads": 1}) as oracle:
        for name, table in tables.items():
            oracle.from_arrow(table).create(name)
        return oracle.execute(sql).to_arrow_table()


def with_nulls(rng, values):
    return pa.array(values, mask=rng.random(len(values)) < 0.05)


def compiled(sql, f, threads=1, **tables):
    return tenon.compile(sql, tables, {"f": f.schema}, threads)


@pytest.mark.parametrize("kind", [np.int8, np.int32, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize(("missing", "in_key_order"), [(0, True), (1, False)])
def test_a_table_with_every_key_needs_no_index(kind, missing, in_key_order):
    rng = np.random.default_rng(1)
    limits = np.iinfo(kind)
    for least in (limits.min, limits.max - 49):
        keys = [least + step for step in range(50) if step != 7 * missing or not missing]
        d = pa.table({"k": rng.permutation(np.array(keys, kind)), "v": range(len(keys))})
        probes = [*keys, least + 7, limits.min, limits.max, limits.max // 2, 0] * 30
        f = pa.table({"n": range(len(probes)), "k": with_nulls(rng, np.array(probes, kind))})
        sql = "SELECT n, v FROM f LEFT JOIN d USING (k)"
        query = compiled(sql, f, d=d)
        assert ("in key order" in query.explain()) == in_key_order
        assert query.run(f).equals(by_duckdb(sql + " ORDER BY n", f=f, d=d))


@pytest.mark.parametrize("where", ["", "AND f.n % 3 > 0", "AND f.n % 7 = 0"])
@pytest.mark.parametrize(("kept", "has_bitmap"), [(89, True), (90, False)])
def test_a_star_is_sifted_and_counted_as_its_probes_would(where, kept, has_bitmap):
    rng = np.random.default_rng(2)
    keys = {"x": rng.integers(-5, 110, 5003, np.int32), "y": rng.integers(-5, 310, 5003)}
    f = pa.table({"n": range(5003), **{name: with_nulls(rng, k) for name, k in keys.items()}})
    a = pa.table({"x": np.arange(100, dtype=np.int32), "p": rng.permutation(100)})
    b = pa.table({"y": np.arange(0, 300, 3), "q": rng.permutation(100)})
    tail = f"FROM f JOIN a USING (x) JOIN b USING (y) WHERE p < {kept} AND q < 50 {where}"
    query = compiled("SELECT n, p, q " + tail, f, a=a, b=b)
    assert query.explain().count("a bitmap of its keys") == 1 + has_bitmap
    assert query.run(f).equals(by_duckdb(f"SELECT n, p, q {tail} ORDER BY n", f=f, a=a, b=b))

    counts = f"""SELECT count(*), count(q), count(p + q) FROM f
                 LEFT JOIN b ON f.y = b.y AND q < 50 LEFT JOIN a ON f.x = a.x AND p < {kept}
                 WHERE true {where}"""
    rows, in_b, in_both = (column[0].as_py() for column in by_duckdb(counts, f=f, a=a, b=b))
    joins = query.metrics()["joins"]
    for alias, probes, matches in (("b", rows, in_b), ("a", in_b, in_both)):
        assert joins[alias]["unmatched_probes"] == probes - matches
        assert joins[alias]["avg_fan_out"] == 1


@pytest.mark.parametrize("rows", [400, 420, 40_000])
@pytest.mark.parametrize("distinct", [1, 7, 10**9])
def test_an_index_that_is_filled_in_parts_has_every_key(rows, distinct, monkeypatch):
    monkeypatch.setenv("TENON_THRESHOLDS", "partition_rows=128,lane_rows=100")
    rng = np.random.default_rng(3)
    keys = rng.integers(0, distinct, rows) << 20
    d = pa.table({"k": [*keys, 2**60], "v": range(rows + 1)})
    f = pa.table({"n": range(40), "k": [*keys[:20], *keys[-19:], 5]})
    sql = "SELECT n, v FROM f JOIN d USING (k)"
    expected = by_duckdb(sql + " ORDER BY n, v", f=f, d=d)
    for threads in (1, 3):
        query = compiled(sql, f, threads, d=d)
        assert query.metrics()["joins"]["d"]["keys"] == len(set(keys)) + 1
        assert query.run(f).equals(expected)


@pytest.mark.parametrize("operator", [">=", ">"])
@pytest.mark.parametrize(("stride", "kind"), [(1, np.int64), (2**40, np.int64), (1, np.int32)])
@pytest.mark.parametrize("in_order", [True, False])
def test_asof_merges_what_is_in_time_order(operator, stride, kind, in_order):
    rng = np.random.default_rng(4)
    # Most keys change often, and a few seldom.
    keys = np.where(
        rng.random(30_000) < 0.001, rng.integers(20, 30, 30_000), np.arange(30_000) % 20
    )
    times = np.arange(30_000, dtype=kind) * 2
    times[-1] = times[-1] if in_order else 1
    d = pa.table({"k": keys * stride, "t": times, "v": range(30_000)})
    stretches = [
        np.sort(rng.integers(low, high, count))
        for low, high, count in [(-9, 900, 3000), (40_000, 41_000, 3000), (0, 70_000, 1500)]
    ]
    probes = np.concatenate([*stretches, rng.integers(0, 60_000, 1100), stretches[0]]).astype(kind)
    probes[-1] = np.iinfo(kind).max
    f = pa.table(
        {
            "n": range(len(probes)),
            "k": with_nulls(rng, rng.integers(0, 32, len(probes)) * stride),
            "t": pa.array(probes, mask=np.arange(len(probes)) == 4500),
        }
    )
    sql = f"SELECT n, v FROM f ASOF LEFT JOIN d ON f.k = d.k AND f.t {operator} d.t"
    query = compiled(sql, f, d=d)
    assert ("merged" in query.explain()) == in_order
    # DuckDB lets a NULL time match.
    for_duckdb = sql.replace(", v ", ", if(f.t IS NULL, NULL, v) AS v ")
    expected = by_duckdb(for_duckdb + " ORDER BY n", f=f, d=d)
    assert query.run(f).equals(expected)
    assert query.run(f[2000:]).equals(expected[2000:])


def test_of_versions_that_tie_a_merge_takes_the_last():
    d = pa.table({"k": [1, 1, 1], "t": [5, 5, 7], "v": [1, 2, 3]})
    f = pa.table({"k": [1, 1, 1], "t": [4, 5, 6]})
    query = compiled("SELECT v FROM f ASOF LEFT JOIN d ON f.k = d.k AND f.t >= d.t", f, d=d)
    assert "merged" in query.explain()
    assert query.run(f)["v"].to_pylist() == [None, 2, 2]


TWO_WAY = """
CREATE STREAM a (k BIGINT, t TIMESTAMP, n BIGINT, WATERMARK FOR t AS t - INTERVAL 1 HOUR);
CREATE STREAM b (k BIGINT, t TIMESTAMP, n BIGINT, WATERMARK FOR t AS t - INTERVAL 1 HOUR);
SELECT a.n, b.n AS m FROM a JOIN b
ON a.k = b.k AND b.t > a.t - INTERVAL 2 SECOND AND b.t <= a.t + INTERVAL 5 SECOND
"""


@pytest.mark.parametrize("rows_of_a_key", [16, 17, 400])
def test_a_busy_key_of_a_two_way_join_meets_its_rows_in_their_order(rows_of_a_key):
    rng = np.random.default_rng(5)
    query = tenon.compile(TWO_WAY)
    stored = {"a": [], "b": []}
    for hour, name in enumerate("abbaab"):
        start = datetime(2026, 1, 1) + timedelta(hours=hour // 2 * 3)
        rows = [
            {"k": n % 2, "t": start + timedelta(seconds=int(second)), "n": 1000 * hour + n}
            for n, second in enumerate(rng.integers(0, 60, 2 * rows_of_a_key))
        ]
        others = stored["b" if name == "a" else "a"]
        pairs = [(row, other)[:: 1 if name == "a" else -1] for row in rows for other in others]
        expected = [
            {"n": a["n"], "m": b["n"]}
            for a, b in pairs
            if a["k"] == b["k"] and -2 < (b["t"] - a["t"]).total_seconds() <= 5
        ]
        assert query.push(name, pa.Table.from_pylist(rows)).to_pylist() == expected
        stored[name] += rows


@pytest.mark.parametrize("rows", [16, 17])
def test_rows_outside_the_time_bound_cannot_trap(rows):
    query = tenon.compile(TWO_WAY.replace("a.k = b.k", "a.k = b.k AND (a.n + b.n)::TINYINT > 0"))
    start = datetime(2026, 1, 1)
    query.push("b", pa.Table.from_pylist([{"k": 1, "t": start, "n": 999}] * rows))
    far = [{"k": 1, "t": start + timedelta(seconds=30), "n": 1}]
    assert query.push("a", pa.Table.from_pylist(far)).num_rows == 0
    with pytest.raises(tenon.Error, match=r"error\[trap\]"):
        query.push("a", pa.Table.from_pylist([{"k": 1, "t": start, "n": 1}]))


def test_a_thread_with_a_small_stack_can_be_the_one_that_optimises(monkeypatch):
    monkeypatch.setenv("TENON_CODE_CACHE", "off")
    f = pa.table({"k": range(1000)})
    query = compiled(
        "SELECT k * 3 + v AS x FROM f JOIN d USING (k)", f, d=f.append_column("v", f["k"])
    )
    usual = threading.stack_size(48 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            results = list(pool.map(query.run, [f] * 40))
    finally:
        threading.stack_size(usual)
    assert all(rows["x"].to_pylist() == list(range(0, 4000, 4)) for rows in results)


@pytest.mark.parametrize("cache", ["off", ""])
@pytest.mark.parametrize("rows", [999, 1000, 1001, 9000])
def test_optimising_in_the_middle_of_a_run_changes_no_row(cache, rows, monkeypatch):
    monkeypatch.setenv("TENON_THRESHOLDS", "quick_rows=1000,frame_rows=100,lane_rows=100")
    monkeypatch.setenv("TENON_CODE_CACHE", cache)
    names = [f"name {number % 700}" for number in range(rows)]
    f = pa.table({"n": range(rows), "s": names})
    d = pa.table({"s": names, "v": range(rows)})
    sql = "SELECT n, upper(s) || v AS x FROM f JOIN d USING (s) WHERE (n + v) % 3 > 0"
    expected = by_duckdb(sql + " ORDER BY n, v", f=f, d=d)
    for threads in (1, 4):
        assert compiled(sql, f, threads, d=d).run(f).equals(expected)


def test_queries_that_share_their_code_keep_their_own_constants(monkeypatch):
    monkeypatch.setenv("TENON_CODE_CACHE", "")
    f = pa.table({"s": ["ab", "ba"], "n": [1, 2]})
    selects = {"s LIKE 'a%'": [True, False], "s LIKE 'b%'": [False, True], "n + 1": [2, 3]}
    selects |= {"upper(s)": ["AB", "BA"], "reverse(s)": ["ba", "ab"], "n + 2": [3, 4]}
    queries = [(compiled(f"SELECT {e} AS x FROM f", f), selects[e]) for e in [*selects] * 2]
    for query, expected in queries:
        assert query.run(f)["x"].to_pylist() == expected
