"""UNNEST and list(...) over files and live streams, and the budget on lists."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import PATIENCE, is_sanitized, read_line

ORDERS = [
    {"id": 1, "skus": ["a", "b"]},
    {"id": 2, "skus": []},
    {"id": 3, "skus": None},
    {"id": 4, "skus": ["z", None, "a"]},
]
ITEMS = "o, UNNEST(o.skus) t(sku)"
LEFT_ITEMS = "o LEFT JOIN UNNEST(o.skus) t(sku) ON TRUE"
STREAM = "CREATE STREAM o (id INT, skus VARCHAR[]) WITH (path = '{}');"
SMALL = "SET memory_limit = '64MB';"


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def objects(tenon, sql, *options):
    done = tenon.ok("run", "-c", sql, "--format", "ndjson", *options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def replayed(tenon):
    output = tenon.ok("replay", "job.sql", "events").stdout
    return [json.loads(line)["row"] for line in output.splitlines()]


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("o.ndjson", lines(ORDERS))
    tenon.write("p.csv", "sku,price\na,10\nb,20\n")


def test_each_item_of_an_array_is_looked_up(tenon):
    sql = f"SELECT o.id, p.price FROM 'o.ndjson' {ITEMS} JOIN 'p.csv' p ON p.sku = t.sku"
    assert tenon.rows("-c", sql, "--misses", "misses") == ["1,10", "1,20", "4,10"]
    assert [(m["key"], m["reason"], m["position"]) for m in tenon.json_lines("misses")] == [
        (["z"], "no_such_key", "line 4"),
        ([None], "null_key", "line 4"),
    ]
    report = tenon.ok("explain", "--analyze", "-c", sql).stdout
    assert "4 rows in, 3 out" in report and "5 in, 3 out" in report and "'z': 1 row" in report


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ndjson", "parquet", "arrow"])
def test_items_are_folded_back_written_and_read_again(tenon, suffix):
    fold = f"""SELECT id, list({{'sku': sku, 'price': price}} ORDER BY sku) AS items
        FROM 'o.ndjson' {ITEMS} LEFT JOIN 'p.csv' USING (sku) GROUP BY id ORDER BY id"""
    tenon.ok("run", "-c", fold, "-o", f"f.{suffix}")
    sql = f"""CREATE STREAM f (id INT, items STRUCT(sku VARCHAR, price INT)[])
        WITH (path = 'f.{suffix}');
        SELECT id, item.sku, item.price FROM f, UNNEST(items) t(item)"""
    assert tenon.quiet_rows("-c", sql) == ["1,a,10", "1,b,20", "4,a,10", "4,z,", "4,,"]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, lambda item: pa.list_(item, 2)])
@pytest.mark.parametrize("item", [pa.string(), pa.dictionary(pa.int8(), pa.string())])
def test_every_layout_of_a_list_is_unnested(tenon, suffix, kind, item):
    skus = pa.array([["x", "y"], ["a", None], ["a long name of an item", "b"]], kind(item))
    table = pa.table({"id": [0, 1, 2], "skus": skus}).slice(1)
    if suffix == "parquet":
        pq.write_table(table, tenon / "o.parquet")
    else:
        with pa.ipc.new_file(tenon / "o.arrow", table.schema) as writer:
            writer.write_table(table)
    rows = tenon.quiet_rows("-c", f"SELECT id, sku FROM 'o.{suffix}' {ITEMS}")
    assert rows == ["1,a", "1,", "2,a long name of an item", "2,b"]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_lists_longer_than_a_frame_keep_their_order(tenon, threads):
    rng = random.Random(1)
    sizes = [rng.choice([0, 1, 2, 1023, 1024, 1025, 2049, 5000]) for _ in range(100)]
    orders = [
        {"id": i, "skus": [f"item number {n}" for n in range(k)]} for i, k in enumerate(sizes)
    ]
    tenon.write("o.ndjson", lines(orders))
    tenon.write(
        "p.csv", "sku,n\n" + "".join(f"item number {n},{n}\n" * (n % 3) for n in range(5000))
    )
    sql = f"SELECT id, n FROM {LEFT_ITEMS} LEFT JOIN 'p.csv' USING (sku)"
    wanted = [
        row
        for id, size in enumerate(sizes)
        for n in range(size or 1)
        for row in [f"{id},{n}"] * (n % 3) or [f"{id},"]
    ]
    assert tenon.rows("-c", STREAM.format("o.ndjson") + sql, "--threads", threads) == wanted


@pytest.mark.parametrize("place", [1, 4000])
def test_a_row_with_an_item_that_traps_is_rejected_once(tenon, place):
    skus = ["5"] * place + ["x", "6", "y"]
    rows = [{"id": 1, "skus": ["1"]}, {"id": 2, "skus": skus}, {"id": 3, "skus": ["3"]}]
    tenon.write("o.ndjson", lines(rows))
    sql = f"SELECT id, sku::INT FROM 'o.ndjson' {ITEMS}"
    error = tenon.fails("trap", "run", "-c", sql)
    assert "line 2" in error and "'x'" in error
    assert tenon.rows("-c", sql, "--rejects", "rejects") == ["1,1", "3,3"]
    assert [line["position"] for line in tenon.json_lines("rejects")] == ["line 2"]


def test_items_of_a_pipe_come_at_once_and_replay(tenon):
    tenon.write("job.sql", STREAM.format("-") + f"SELECT id, sku FROM {LEFT_ITEMS}")
    process = tenon.start("run", "job.sql", "--format", "ndjson", "--record", "events")
    rows = []
    for order in [*ORDERS, {"id": 5, "skus": [str(n) for n in range(2100)]}]:
        process.stdin.write(lines([order]).encode())
        for sku in order["skus"] or [None]:
            rows.append(json.loads(read_line(process.stdout)))
            assert rows[-1] == {"id": order["id"], "sku": sku}
    process.stdin.close()
    assert process.wait(PATIENCE) == 0
    assert replayed(tenon) == rows


def test_a_limit_ends_a_live_run_in_the_middle_of_a_list(tenon):
    process = tenon.start("run", "-c", STREAM.format("-") + f"SELECT sku FROM {ITEMS} LIMIT 3")
    process.stdin.write(lines([{"id": 1, "skus": [str(n) for n in range(5000)]}]).encode())
    assert process.wait(PATIENCE) == 0
    assert process.stdout.read() == b"sku\n0\n1\n2\n"


def test_the_lists_of_a_stream_side_outlive_a_checkpoint(tenon):
    sql = """CREATE STREAM e (id INT) WITH (path = 'e.csv');
        CREATE STREAM o (id INT, skus VARCHAR[], PRIMARY KEY (id)) WITH (path = 'o.ndjson');
        SELECT e.id, sku, price FROM e JOIN o USING (id), UNNEST(o.skus) t(sku)
        LEFT JOIN 'p.csv' USING (sku)"""
    job = ["run", "-c", sql, "--checkpoint", "state", "-o", "out.csv"]
    tenon.write("e.csv", "id\n1\n")
    tenon.ok(*job)
    tenon.append("o.ndjson", lines([{"id": 1, "skus": ["b"]}]))
    tenon.append("e.csv", "2\n4\n1\n")
    tenon.ok(*job)
    assert tenon.read("out.csv").split()[1:] == "1,a,10 1,b,20 4,z, 4,, 4,a,10 1,b,20".split()


def test_windows_of_long_lists_agree_with_a_model_across_restarts(tenon):
    rng = random.Random(2)
    events, windows = [], {}
    for second in range(60):
        items = [rng.randrange(100) for _ in range(rng.choice([0, 1, 3, 1500]))]
        row = {"ts": f"2026-01-01 00:00:{second:02}.999999999", "items": items}
        events += [{"stream": "o", "row": row}] + [{"restart": True}] * (second % 7 == 0)
        for item in items:
            windows.setdefault((second // 10 * 10, item % 2), []).append(item)
    tenon.write("events", lines(events))
    tenon.write(
        "job.sql",
        """CREATE STREAM o (items INT[], ts TIMESTAMP_NS,
            WATERMARK FOR ts AS ts - INTERVAL '0' SECOND);
        SELECT second(time_bucket(INTERVAL 10 SECOND, ts)) AS s, item % 2 AS odd, list(item) AS l
        FROM o, UNNEST(items) t(item) GROUP BY time_bucket(INTERVAL 10 SECOND, ts), odd""",
    )
    assert replayed(tenon) == [{"s": s, "odd": odd, "l": v} for (s, odd), v in windows.items()]


def test_items_of_json_arrays_are_joined(tenon):
    tenon.write("o.ndjson", lines([{"body": '{"items":[{"sku":"b"},{"sku":"a"},{}]}'}]))
    sql = """SELECT item, price FROM 'o.ndjson', UNNEST(body->'$.items[*]') t(item)
        LEFT JOIN 'p.csv' ON sku = (item->>'sku')"""
    assert objects(tenon, sql) == [
        {"item": {"sku": "b"}, "price": 20},
        {"item": {"sku": "a"}, "price": 10},
        {"item": {}, "price": None},
    ]


def test_a_build_table_is_unnested(tenon):
    sql = """SELECT price, id FROM 'p.csv'
        LEFT JOIN (SELECT id, unnest(skus) sku FROM 'o.ndjson') USING (sku)"""
    assert sorted(tenon.rows("-c", sql)) == ["10,1", "10,4", "20,1"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT len(range(n * 1000000)) FROM 'n.csv'",
        "SELECT range(1000000000000)",
        "SELECT len(generate_series(0, n * 100)) FROM 'n.csv'",
        "SELECT TRY(len(range(n * 100))) FROM 'n.csv'",
        "SELECT len(string_split(repeat('a,', n * 10), ',')) FROM 'n.csv'",
        "SELECT len(list_transform(range(n // 10), x -> range(x))) FROM 'n.csv'",
        "SELECT len(list(a * b)) FROM range(10000) s(a), UNNEST(range(1000)) t(b)",
        "SELECT len(('[' || repeat('1,', n * 10) || '1]')->'$[*]') FROM 'n.csv'",
    ],
)
def test_a_list_past_the_budget_is_refused_before_it_takes_the_memory(tenon, query):
    tenon.write("n.csv", "n\n1000000\n")
    process = tenon.start("run", "-c", SMALL + query, measured=True)
    error = process.communicate(timeout=PATIENCE)[1].decode()
    assert process.returncode == 1 and error.startswith("error[limit]: "), error
    assert "memory_limit" in error or "2 GiB" in error
    assert is_sanitized() or int(tenon.read("peak")) < 250e6


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("SELECT sum(x) FROM 'n.csv', UNNEST(range(n)) t(x)", 2000 * sum(range(10_000))),
        ("SELECT sum(len(range(n))) FROM 'n.csv'", 2000 * 10_000),
        ("SELECT len(range(n * 50)) FROM 'n.csv' LIMIT 1", 500_000),
        ("SELECT len(list(x)) FROM (FROM 'n.csv' LIMIT 50), UNNEST(range(n)) t(x)", 500_000),
    ],
)
def test_lists_that_fit_one_at_a_time_are_not_refused(tenon, query, wanted):
    tenon.write("n.csv", "n\n" + "10000\n" * 2000)
    assert tenon.rows("-c", SMALL + query) == [str(wanted)]


def test_format_gives_no_sign_to_an_unsigned_number(tenon):
    assert tenon.rows("-c", "SELECT format('{:-}', 2), printf('%+d', 2::UBIGINT)") == ["2,+2"]
    tenon.fails("trap", "run", "-c", "SELECT format('{:-}', 2::UBIGINT)")


@pytest.fixture
def weighed(tenon):
    """The first two orders are equal, but differ in their bytes."""
    weights = {1: [0.0, 1.5], 2: [-0.0, 1.5], 3: [2.5], 4: []}
    orders = [
        {"id": id, "items": [{"sku": "ab"[n], "kg": kg} for n, kg in enumerate(kgs)]}
        for id, kgs in weights.items()
    ]
    tenon.write("o.ndjson", lines(orders))
    return "--table", "o=o.ndjson", "--table", "p=p.csv"


@pytest.mark.parametrize(
    ("sql", "wanted"),
    [
        (
            "SELECT (SELECT sum(i.kg * price) FROM unnest(items) t(i), p WHERE sku = i.sku) FROM o",
            ["30.0", "30.0", "25.0", ""],
        ),
        (
            "SELECT (SELECT min(i.kg::TEXT) FROM unnest(items) t(i) JOIN p ON sku = i.sku) FROM o",
            ["0.0", "-0.0", "2.5", ""],
        ),
        ("SELECT len(items), count(*) FROM o GROUP BY items", ["2,2", "1,1", "0,1"]),
        ("SELECT count(*) FROM o GROUP BY items HAVING items[1].kg = 0 ORDER BY items", ["2"]),
        ("SELECT id FROM (SELECT o.*, count(*) FROM o GROUP BY ALL)", list("1234")),
        ("SELECT len(items) FROM (SELECT DISTINCT items FROM o)", list("210")),
        ("SELECT len(items) FROM (SELECT items FROM o UNION SELECT items FROM o)", list("210")),
        ("SELECT DISTINCT ON (items) id FROM o ORDER BY id DESC", list("432")),
        ("SELECT count(DISTINCT items) FROM o", ["3"]),
        ("SELECT count(*) OVER (PARTITION BY items) FROM o ORDER BY id", list("2211")),
        (
            "SELECT count(*) FROM (VALUES ([to_days(1)]), ([to_hours(24)])) t(l) GROUP BY l",
            ["2"],
        ),
    ],
)
def test_items_with_floats_or_intervals_are_keys(tenon, weighed, sql, wanted):
    assert [row.strip('"') for row in tenon.rows("-c", sql, *weighed)] == wanted


def test_distinct_items_with_floats_can_only_be_counted(tenon, weighed):
    said = tenon.fails("unsupported", "run", "-c", "SELECT list(DISTINCT items) FROM o", *weighed)
    assert "SELECT DISTINCT" in said


def test_items_that_meet_text_are_compared_as_text(tenon):
    sql = "SELECT [9] = ['9'::TEXT], [9::DOUBLE] = ['9'::TEXT], {a: 9} = {a: 'x'::TEXT}"
    assert tenon.rows("-c", sql) == ["true,false,false"]
