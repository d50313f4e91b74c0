"""--cache: what is taken from it, and that it gives the rows that a build gives."""

import json
import os
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import read_line, wait_until
from table_caches import CACHE, LOOKUP, entries, is_hit, write_lookup
from web_server import WebServer, direct_environment

BASE = 1_700_000_000


def long_text(number):
    return f"text number {number} " + "x" * (number % 70)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """`d` has a column for each kind of key, and `e` has values that hit and miss them."""
    folder = tmp_path_factory.mktemp("layouts")
    rows = [n * 37 % 300 for n in range(300)]
    table = {
        "dense": rows,
        "gaps": [n * 3 for n in rows],
        "sparse": [n * 10**9 if n % 50 else None for n in rows],
        "name": [long_text(n) if n % 3 else f"n{n}" for n in rows],
        "repeat": [n % 7 for n in rows],
        "rising": list(range(300)),
        "net": [f"10.{n % 250}.{n // 250}.0/24" if n % 9 else f"2001:{n:x}::/32" for n in rows],
        "nested": [f"10.{n % 20}.0.0/{16 + n % 9}" for n in rows],
        "tags": [[long_text(n), f"n{n}"] for n in rows],
        "v": [long_text(n) if n % 4 else (None if n % 8 else "short") for n in rows],
    }
    keys = range(-5, 330)
    events = {
        "k": list(keys),
        "name": [long_text(n) if n % 2 else f"n{n}" for n in keys],
        "ip": [f"10.{n % 256}.0.9" if n % 9 else f"2001:{abs(n):x}::1" for n in keys],
    }
    pq.write_table(pa.table(table), folder / "d.parquet")
    pq.write_table(pa.table(events), folder / "e.parquet")
    return ["--table", f"d={folder}/d.parquet", "--stream", f"e={folder}/e.parquet"]


@pytest.mark.parametrize(
    ("layout", "join"),
    [
        ("in key order", "LEFT JOIN d ON k = dense"),
        ("direct index, one row", "JOIN d ON k = gaps"),
        ("a bitmap of its keys", "JOIN d ON k = dense AND repeat < 3"),
        ("hash index, one row", "LEFT JOIN d ON k * 1000000000 = sparse"),
        ("hash index, one row", "LEFT JOIN d ON e.name = d.name"),
        ("hash index, one row", "JOIN d ON lower(e.name) = d.name AND k = dense AND v LIKE '%x'"),
        ("hash index", "JOIN d ON nullif(e.name, 'n0') IS NOT DISTINCT FROM v"),
        ("direct index, the rows of a key side by side", "LEFT JOIN d ON k = repeat"),
        ("hash index, the rows of a key side by side", "JOIN d ON e.name = coalesce(v, 'n0')"),
        ("one span", "JOIN d ON length(v) + k = 80"),
        ("versions in time order", "ASOF LEFT JOIN d ON k % 9 = repeat AND k >= dense"),
        ("versions in time order", "ASOF JOIN d ON k % 9 = repeat AND k < dense"),
        ("versions in time order", "ASOF JOIN d ON e.name >= d.name"),
        ("merged with input", "ASOF JOIN d ON (k % 9)::TEXT = repeat::TEXT AND k >= rising"),
        ("sorted disjoint ranges", "LEFT JOIN d ON k BETWEEN gaps AND gaps + 1"),
        ("overlapping ranges", "JOIN d ON k % 7 = repeat AND k BETWEEN dense AND dense + 30"),
        ("sorted disjoint networks", "LEFT JOIN d ON ip::INET <<= net::INET"),
        ("each linked to the next", "JOIN d ON ip::INET <<= nested::INET"),
        ("0 rows", "LEFT JOIN d ON e.name = d.name AND dense % 2 = 5"),
        ("0 rows", "ASOF LEFT JOIN (FROM d WHERE dense % 2 = 5) d ON k >= dense"),
        ("20 rows", "JOIN (FROM d LIMIT 20 OFFSET 5) d ON k = dense"),
        ("600 rows", "JOIN (SELECT v, tags, unnest(tags) t FROM d) d ON e.name = t"),
        ("300 rows", "JOIN d ON k = dense JOIN d other ON other.name = d.v"),
    ],
)
def test_each_layout_gives_the_rows_of_a_build(tenon, data, layout, join):
    job = ["-c", f"SELECT k, d.v, upper(d.v), d.tags FROM e {join}", *data]
    plan = tenon.ok("explain", *job).stdout
    assert layout in plan
    expected = tenon.quiet_rows(*job)
    assert expected
    assert tenon.quiet_rows(*job, *CACHE) == expected
    written = entries(tenon)
    for level in ("x86-64", ""):
        variables = {**os.environ, "TENON_CPU": level} if level else None
        assert tenon.quiet_rows(*job, *CACHE, env=variables) == expected
    cached_plan = tenon.ok("explain", *job, *CACHE).stdout
    assert cached_plan != plan == cached_plan.replace("; from the cache", "")
    assert entries(tenon) == written


def test_misses_are_told_from_the_cache_as_from_a_build(tenon, data):
    job = ["-c", "SELECT k FROM e JOIN d ON e.name = d.name AND repeat < 3", *data]
    tenon.rows(*job, "--misses", "built")
    for _ in range(2):
        tenon.rows(*job, *CACHE, "--misses", "cached")
        assert tenon.read("cached") == tenon.read("built")
    assert {line["reason"] for line in tenon.json_lines("cached")} == {"filtered", "no_such_key"}


def test_analysis_reads_the_keys_of_a_cached_table(tenon):
    tenon.write("d.csv", "k,v\nA KEY THAT IS TOO LONG FOR A ROW,1\n")
    tenon.write("e.csv", "k\na key that is too long for a row\n")
    first = tenon.ok("explain", "--analyze", *LOOKUP, *CACHE).stdout
    assert "; built, and cached" in first
    second = tenon.ok("explain", "--analyze", *LOOKUP, *CACHE).stdout
    assert "; from the cache" in second and "stored as 'A KEY THAT IS TOO LONG FOR A ROW'" in second


def test_a_hit_does_not_read_the_source(tenon):
    tenon.write("d.csv", "k,v\n" + "".join(f"{n},{'x' * 100}\n" for n in range(50_000)))
    sql = "CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); SELECT v FROM e JOIN d USING (k)"

    def bytes_read():
        job = tenon.start("run", "-c", sql, "--stream", "e=-", "--table", "d=d.csv", *CACHE)
        job.stdin.write(b'{"k":1}\n')
        assert [read_line(job.stdout), read_line(job.stdout)] == ["v", "x" * 100]
        with open(f"/proc/{job.pid}/io") as counters:
            return int(counters.readline().split()[1])

    size = (tenon / "d.csv").stat().st_size
    assert bytes_read() > 2 * size
    assert bytes_read() < size / 5


def test_another_query_builds_with_the_types_and_spellings_that_were_inferred(tenon):
    tenon.write("d.csv", "k;v;day\n1;a;31/12/2026\n")
    tenon.write("e.csv", "k\n1\n")
    assert tenon.rows(*LOOKUP, *CACHE) == ["1,a"]
    other = ["-c", "SELECT day + 1 FROM e JOIN d USING (k)", *LOOKUP[2:]]
    assert tenon.rows(*other, *CACHE) == tenon.rows(*other) == ["2027-01-01"]


def test_queries_that_keep_the_same_of_a_table_share_it(tenon):
    write_lookup(tenon)
    tenon.rows(*LOOKUP, *CACHE)
    other = "SELECT x.k + 1, y.v || '!' FROM e x JOIN d y ON y.k = x.k WHERE x.k % 2 = 1"
    assert is_hit(tenon, "-c", other, *LOOKUP[2:])


DECLARED = "CREATE TABLE d ({}) WITH (path = 'd.csv'{}); SELECT v FROM 'e.csv' JOIN d USING (k)"
INFERRED = "CREATE TABLE d WITH (path = 'd.csv'{}); SELECT v FROM 'e.csv' JOIN d USING (k)"
JOINED = "SELECT v FROM 'e.csv' e JOIN (SELECT k, {} AS v FROM 'd.csv' {}) d USING (k)"
ASOF = "SELECT v FROM 'e.csv' e ASOF JOIN 'd.csv' d ON e.k {} d.k"
ZONED = "SET TimeZone = '{}'; " + DECLARED.format("k INT, t TIMESTAMPTZ", "").replace(
    "SELECT v", "SELECT epoch(t)"
)


@pytest.mark.parametrize(
    "scripts",
    [
        [INFERRED.format(option) for option in ("", ", null = '07'", ", types = {'v': 'INT'}")],
        [DECLARED.format(f"k INT, v {type}", "") for type in ("TEXT", "INT", "DECIMAL(9,2)")],
        [JOINED.format(value, "") for value in ("v", "w", "v || 'a'", "v || 'b'", "v || NULL")],
        [JOINED.format(value, "") for value in ("w + 2", "w * 2", "w * 2.0", "w < 5", "w > 5")],
        [JOINED.format("v", rest) for rest in ("WHERE w = 3", "WHERE w = 4", "WHERE w = 9")],
        [JOINED.format("v", rest) for rest in ("LIMIT 1", "LIMIT 2", "LIMIT 1 OFFSET 1")],
        [ASOF.format(op) for op in (">=", ">", "<")],
        [ZONED.format(zone) for zone in ("UTC", "Asia/Tokyo")],
    ],
)
def test_what_changes_the_rows_changes_the_entry(tenon, scripts):
    tenon.write("d.csv", "k,v,w,t\n1,07,3,2026-01-01 00:00:00\n2,08,4,2026-01-02 00:00:00\n")
    tenon.write("e.csv", "k\n1\n2\n")
    expected = [tenon.rows("-c", script) for script in scripts]
    assert len(set(map(tuple, expected))) == len(scripts)
    for _ in range(2):
        assert [tenon.rows("-c", script, *CACHE) for script in scripts] == expected
    assert all(is_hit(tenon, "-c", script) for script in scripts if "WHERE w = 9" not in script)


def test_a_parameter_is_part_of_the_entry_but_is_not_shown(tenon):
    write_lookup(tenon)
    job = ["-c", "SELECT v FROM e JOIN d USING (k) WHERE v <> $not", *LOOKUP[2:], *CACHE]
    assert tenon.rows(*job, "--param", "not=one") == ["two"]
    assert tenon.rows(*job, "--param", "not=hunter2") == ["one", "two"]
    assert not any(b"hunter2" in path.read_bytes() for path in (tenon / "cache").iterdir())


@pytest.mark.parametrize(
    ("kind", "lenient", "strict"),
    [
        ("cardinality", "k INT, v TEXT", "k INT PRIMARY KEY, v TEXT"),
        ("input", "k INT, v TEXT", "k INT, v TEXT NOT NULL"),
    ],
)
def test_a_rule_is_checked_though_the_table_was_cached_without_it(tenon, kind, lenient, strict):
    tenon.write("d.csv", "k,v\n1,a\n1,\n")
    tenon.write("e.csv", "k\n1\n")
    tenon.rows("-c", DECLARED.format(lenient, ""), *CACHE)
    tenon.fails(kind, "run", "-c", DECLARED.format(strict, ""), *CACHE)
    limited = "SET max_fan_out = 1;" + DECLARED.format(lenient, "")
    tenon.fails("cardinality", "run", "-c", limited, *CACHE)


def test_a_rewrite_that_keeps_the_size_and_the_time_takes_the_place_of_the_entry(tenon):
    tenon.write("e.csv", "k\n1\n")
    for version in "abcde":
        os.utime(tenon.write("d.csv", f"k,v\n1,{version}\n"), (BASE, BASE))
        assert tenon.quiet_rows(*LOOKUP, *CACHE) == [f"1,{version}"]
        assert is_hit(tenon, *LOOKUP)
        # The table, and its inferred columns.
        assert len(entries(tenon)) == 2


def test_types_are_inferred_again_for_a_new_version(tenon):
    tenon.write("e.csv", "k\n1\n")
    for value in ("1", "1.5", "text"):
        tenon.write("d.csv", f"k,v\n1,{value}\n")
        assert tenon.quiet_rows(*LOOKUP, *CACHE) == [f"1,{value}"]


def test_a_data_set_is_known_by_all_its_files(tenon):
    tenon.write("e.csv", "k\n1\n")
    sql = "SELECT day, v FROM 'e.csv' JOIN 'd/' USING (k)"
    tenon.write("d/day=1/a.csv", "k,v\n1,a\n")
    assert tenon.quiet_rows("-c", sql, *CACHE) == ["1,a"]
    tenon.write("d/day=2/b.csv", "k,v\n1,b\n")
    assert tenon.quiet_rows("-c", sql + " WHERE day = 2", *CACHE) == ["2,b"]
    assert tenon.quiet_rows("-c", sql, *CACHE) == ["1,a", "2,b"]
    assert is_hit(tenon, "-c", sql)
    (tenon / "d/day=2").rename(tenon / "d/day=3")
    assert tenon.quiet_rows("-c", sql, *CACHE) == ["1,a", "3,b"]
    (tenon / "d/day=1/a.csv").unlink()
    assert tenon.quiet_rows("-c", sql, *CACHE) == ["3,b"]


def test_row_groups_are_skipped_by_the_keys_of_a_cached_table(tenon):
    tenon.write("d.csv", "k,v\n25,a\n26,b\n")
    pq.write_table(pa.table({"k": range(100)}), tenon / "e.parquet", row_group_size=10)
    job = ["-c", "SELECT v FROM 'e.parquet' JOIN 'd.csv' USING (k)", "--metrics", "metrics.json"]
    for _ in range(2):
        assert tenon.rows(*job, *CACHE) == ["a", "b"]
        assert tenon.metrics()["rows_in"] == 10


@pytest.fixture
def server():
    with WebServer().running() as running:
        yield running


@pytest.mark.parametrize("etag", ['"{}"', None])
def test_a_url_is_known_by_its_etag_or_else_by_its_bytes(tenon, server, etag):
    server.etag = etag
    tenon.write("e.csv", "k\n1\n")
    direct = {"env": direct_environment()}
    for version in "ab":
        body = "k,v\n" + "".join(f"{n},{version}\n" for n in range(100_000))
        job = [*LOOKUP[:4], "--table", "d=" + server.put("/d.csv", body)]
        assert tenon.quiet_rows(*job, *CACHE, **direct) == [f"1,{version}"]
        server.sent = 0
        assert is_hit(tenon, *job, **direct)
        assert etag is None or server.sent < len(body) / 5


def test_urls_that_differ_only_in_their_query_are_two_sources(tenon, server):
    server.etag = '"1"'
    tenon.write("e.csv", "k\n1\n")
    for token in "ab":
        url = server.put(f"/d.csv?token=secret-{token}", f"k,v\n1,{token}\n")
        job = [*LOOKUP[:4], "--table", f"d={url}", *CACHE]
        assert tenon.quiet_rows(*job, env=direct_environment()) == [f"1,{token}"]
    assert not any(b"secret" in path.read_bytes() for path in (tenon / "cache").iterdir())


def test_a_source_that_changes_during_the_load_is_not_cached(tenon, server):
    tenon.write("e.csv", "k\n1\n")
    url = server.put("/d.csv", "k,v\n" + "1,old\n" + "2,old\n" * 50_000)

    def change_once_read(handler):
        is_look = handler.headers["Range"].startswith("bytes=0-")
        if is_look and server.sent > 300_000:
            server.put("/d.csv", "k,v\n1,new\n")

    server.intercept = change_once_read
    job = ["-c", DECLARED.format("k INT, v TEXT", "").replace("d.csv", url), *CACHE]
    assert tenon.warns("it changed while it was read", *job, env=direct_environment()) == ["old"]
    assert not entries(tenon)


def test_a_file_that_is_open_for_writing_is_not_cached(tenon):
    write_lookup(tenon)
    with open(tenon / "d.csv", "a"):
        assert tenon.warns("is still being written", *LOOKUP, *CACHE) == ["1,one", "2,two"]
    assert not (tenon / "cache").exists()


def test_a_pipe_is_built_and_says_so(tenon):
    write_lookup(tenon)
    job = [*LOOKUP[:4], "--table", "d=-", *CACHE]
    reason = 'the table "d" is not cached: its rows pass only once'
    assert tenon.warns(reason, *job, input="k,v\n1,a\n") == ["1,a", "2,"]
    plan = tenon.ok("explain", "--analyze", *job, input="k,v\n1,a\n").stdout
    assert "; not cached: its rows pass only once" in plan


@pytest.mark.parametrize(
    ("reason", "side"),
    [
        ("depends on now()", "FROM d WHERE now() > to_timestamp(k)"),
        ("does more with its rows", "SELECT DISTINCT ON (k) * FROM d ORDER BY k, v"),
        ("joins it with another table first", "SELECT k, d.v FROM d LEFT JOIN d o USING (k)"),
    ],
)
def test_a_side_that_depends_on_more_than_its_table_is_built(tenon, reason, side):
    write_lookup(tenon)
    job = ["-c", f"SELECT k, v FROM e LEFT JOIN ({side}) USING (k)", *LOOKUP[2:], *CACHE]
    for _ in range(2):
        assert tenon.warns(reason, *job) == ["1,one", "2,two"]


def test_rejected_rows_are_reported_by_every_run(tenon):
    tenon.write("d.csv", "k,v\n1,a\nbad,b\n")
    tenon.write("e.csv", "k\n1\n")
    job = ["-c", DECLARED.format("k INT, v TEXT", ", rejects = true"), *CACHE]
    for _ in range(2):
        assert "some of its rows were rejected" in tenon.ok("run", *job, "--rejects", "r").stderr
        assert len(tenon.json_lines("r")) == 1
    tenon.fails("input", "run", *job)


@pytest.mark.parametrize(
    ("files", "warning"),
    [
        ({"d/a.csv": "k,v\n1.5,a\n"}, "is read as DOUBLE"),
        ({"d/v=x/a.csv": "k,v\n1,a\n"}, "has other values"),
        ({"d/a.csv": "k,v\n"}, "has no rows"),
    ],
)
def test_every_run_gives_the_warnings_of_a_build(tenon, files, warning):
    tenon.write("e.csv", "k\n1\n")
    for name, text in files.items():
        tenon.write(name, text)
    job = ["run", *LOOKUP[:4], "--table", "d=d"]
    expected = tenon.ok(*job).stderr
    assert warning in expected
    assert [tenon.ok(*job, *CACHE).stderr for _ in range(2)] == [expected] * 2


def test_a_cached_table_counts_toward_the_memory_limit(tenon):
    tenon.write("d.csv", "k,v\n" + "".join(f"{n},{'x' * 100}\n" for n in range(50_000)))
    tenon.write("e.csv", "k\n1\n")
    sizes = []
    for options in ((), CACHE, CACHE):
        tenon.rows(*LOOKUP, *options, "--threads", "1", "--metrics", "metrics.json")
        sizes.append(tenon.metrics()["joins"]["d"]["bytes"])
    assert len(set(sizes)) == 1

    def limited(limit):
        return ["-c", f"SET memory_limit = '{limit}B'; {LOOKUP[1]}", *LOOKUP[2:]]

    assert is_hit(tenon, *limited(sizes[0] + 1000))
    assert "storing d" in tenon.fails("limit", "run", *limited(sizes[0] - 1000), *CACHE)


def test_jobs_that_reload_share_each_version(tenon):
    tenon.write("d.csv", "k,v\n1,first version of the row\n")
    sql = "CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); SELECT v FROM e JOIN d USING (k)"
    options = ["--stream", "e=-", "--table", "d=d.csv", "--reload", "10ms", *CACHE]
    jobs = [tenon.start("run", "-c", sql, *options) for _ in range(2)]

    def answer(job):
        job.stdin.write(b'{"k":1}\n')
        line = read_line(job.stdout)
        return read_line(job.stdout) if line == "v" else line

    def mapped(job):
        with open(f"/proc/{job.pid}/maps") as maps:
            return re.findall(r"(\d+) +\S+\.tenon-table(.*)", maps.read())

    assert [answer(job) for job in jobs] == ["first version of the row"] * 2
    first = mapped(jobs[0])
    assert len(first) == 1 and mapped(jobs[1]) == first
    tenon.write("draft", "k,v\n1,second version of the row\n").rename(tenon / "d.csv")
    wait_until(lambda: [answer(job) for job in jobs] == ["second version of the row"] * 2)
    wait_until(lambda: len(mapped(jobs[0])) == 1 and mapped(jobs[0]) == mapped(jobs[1]) != first)


def test_a_checkpoint_is_restored_with_or_without_the_cache(tenon):
    write_lookup(tenon)
    job = ["run", *LOOKUP, "--checkpoint", "state", "-o", "out.csv"]
    for options in (CACHE, (), CACHE):
        tenon.ok(*job, *options)
        tenon.append("e.csv", "1\n")
    assert tenon.read("out.csv").split() == ["k,v", "1,one", "2,two", "1,one", "1,one"]


def test_a_replay_takes_its_tables_from_the_cache(tenon):
    write_lookup(tenon)
    tenon.write("job.sql", f"CREATE STREAM e (k BIGINT); {LOOKUP[1]}")
    tenon.rows("job.sql", *LOOKUP[2:], *CACHE, "--record", "events")
    replay = ["replay", "job.sql", "events", *LOOKUP[4:]]
    expected = tenon.ok(*replay).stdout
    assert "two" in expected
    assert tenon.ok(*replay, *CACHE).stdout == expected
    written = entries(tenon)
    assert tenon.ok(*replay, *CACHE).stdout == expected and entries(tenon) == written


def test_explain_gives_the_version_of_each_table(tenon):
    def version():
        plan = json.loads(tenon.ok("explain", *LOOKUP, *CACHE, "--format", "json").stdout)
        return {each["relation"]: each.get("version") for each in plan["inputs"]}

    write_lookup(tenon)
    first = version()
    assert first == version() and first["e"] is None
    tenon.append("d.csv", "3,three\n")
    assert version()["d"] not in (None, first["d"])


def test_a_url_is_no_cache(tenon):
    said = tenon.fails("usage", "run", "-c", "SELECT 1", "--cache", "s3://key:secret@bucket/x")
    assert "secret" not in said
