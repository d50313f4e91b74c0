"""Nanoseconds, times of day, zones and the clock, in files and on streams."""

import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import PATIENCE, read_line, wait_until

NEW_YEAR = 1767225600 * 10**9
FORMATS = ["csv", "ndjson", "parquet", "arrow"]
BERLIN = "SET TimeZone = 'Europe/Berlin';"


def at(nanos):
    return f"2026-01-01 00:00:{nanos // 10**9:02}.{nanos % 10**9:09}".rstrip("0").rstrip(".")


def write_table(path, table):
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=10_000)
    else:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table, max_chunksize=10_000)


def write(tenon, name, ts, **others):
    """A file whose column `ts` is so many nanoseconds into 2026."""
    if name.endswith(("parquet", "arrow")):
        times = pa.array([NEW_YEAR + n for n in ts], pa.timestamp("ns"))
        return write_table(tenon / name, pa.table({**others, "ts": times}))
    names = [*others, "ts"]
    rows = list(zip(*others.values(), map(at, ts), strict=True))
    if name.endswith("csv"):
        return tenon.write(name, "".join(",".join(map(str, row)) + "\n" for row in [names, *rows]))
    records = (dict(zip(names, row, strict=True)) for row in rows)
    return tenon.write(name, "".join(json.dumps(record) + "\n" for record in records))


def replayed(tenon):
    lines = tenon.ok("replay", "job.sql", "events").stdout.splitlines()
    return [json.loads(line)["row"] for line in lines]


def replay(tenon, sql, events):
    tenon.write("job.sql", sql)
    tenon.write("events", "".join(json.dumps(event) + "\n" for event in events))
    return [tuple(row.values()) for row in replayed(tenon)]


def test_nanoseconds_pass_through_json(tenon):
    tenon.write("e.ndjson", '{"ts":"2026-03-01T10:00:00.123456789Z"}\n')
    done = tenon.ok("run", "-c", "FROM 'e.ndjson'", "--format", "ndjson")
    assert (done.stdout, done.stderr) == ('{"ts":"2026-03-01 10:00:00.123456789"}\n', "")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_trade_takes_the_quote_before_it(tenon, suffix):
    write(tenon, f"t.{suffix}", [1500, 1900, 1099], id=[1, 2, 3], sym=["A"] * 3)
    write(tenon, f"q.{suffix}", [1100, 1900], sym=["A"] * 2, px=[10, 11])
    tenon.write("s.csv", "sym,name\nA,Acme\n")
    rows = tenon.quiet_rows("-c", f"SELECT t.*, name FROM 't.{suffix}' t JOIN 's.csv' USING (sym)")
    assert rows[0] == "1,A,2026-01-01 00:00:00.0000015,Acme"
    join = f"SELECT id, px FROM 't.{suffix}' t {{}} JOIN 'q.{suffix}' q ON t.sym = q.sym AND {{}}"
    assert tenon.quiet_rows("-c", join.format("ASOF", "t.ts >= q.ts")) == ["1,10", "2,11"]
    assert tenon.quiet_rows("-c", join.format("ASOF", "t.ts < q.ts")) == ["1,11", "3,10"]
    assert tenon.rows("-c", join.format("", "t.ts = q.ts"), "--misses", "misses") == ["2,11"]
    assert [line["key"] for line in tenon.json_lines("misses")] == [
        ["A", at(1500)],
        ["A", at(1099)],
    ]
    assert at(1099) in tenon.ok("explain", "--analyze", "-c", join.format("", "t.ts = q.ts")).stdout


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_trade_in_microseconds_takes_no_quote_from_the_future(tenon, suffix):
    write(tenon, f"t.{suffix}", [2000], id=[1])
    write(tenon, f"q.{suffix}", [1999, 2001], px=[10, 11])
    sql = f"SELECT id, px FROM 't.{suffix}' t ASOF JOIN 'q.{suffix}' q ON t.ts >= q.ts"
    assert tenon.quiet_rows("-c", sql) == ["1,10"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_whole_microseconds_keep_the_type_that_they_had(tenon, suffix):
    write(tenon, f"e.{suffix}", [1000, 0], id=[1, 2])
    rows = tenon.quiet_rows("-c", f"SELECT typeof(ts), ts FROM 'e.{suffix}'")
    assert rows == [f"TIMESTAMP,{at(1000)}", f"TIMESTAMP,{at(0)}"]


def test_released_text_keeps_its_types(tenon):
    tenon.write(
        "e.csv", 'a,b,c,d\n2026-01-01 00:00:00.123456000,10:00:00,"{""a"":1}",2026-01-01T00:00Z\n'
    )
    rows = tenon.rows("-c", "SELECT typeof(a), typeof(b), typeof(c), typeof(d) FROM 'e.csv'")
    assert rows == ["TIMESTAMP,VARCHAR,VARCHAR,TIMESTAMP WITH TIME ZONE"]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_nanoseconds_are_found_in_the_last_row_of_a_columnar_file(tenon, suffix):
    write(tenon, f"e.{suffix}", [0] * 50_000 + [7])
    assert tenon.quiet_rows("-c", f"SELECT max(ts) FROM 'e.{suffix}'") == [at(7)]


@pytest.mark.parametrize("suffix", ["csv", "ndjson"])
def test_nanoseconds_past_the_sample_are_not_cut_in_silence(tenon, suffix):
    write(tenon, f"e.{suffix}", [1000] * 130_000 + [1007])
    sql = f"CREATE STREAM e {{}} WITH (path = 'e.{suffix}'{{}}); SELECT ts FROM e"
    assert tenon.warns("declare it TIMESTAMP_NS", "-c", sql.format("", ""))[-1] == at(1000)
    assert tenon.quiet_rows("-c", sql.format("(ts TIMESTAMP_NS)", ""))[-1] == at(1007)
    assert tenon.quiet_rows("-c", sql.format("", ", sample_size = -1"))[-1] == at(1007)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("times", [[1000, 7], [7, 1000]])
def test_one_file_of_a_glob_has_nanoseconds(tenon, suffix, times):
    for number, nanos in enumerate(times):
        write(tenon, f"e{number}.{suffix}", [nanos], id=[1])
    assert tenon.quiet_rows("-c", f"SELECT ts FROM 'e*.{suffix}'") == list(map(at, times))


def test_a_glob_of_files_in_two_units(tenon):
    write_table(
        tenon / "e0.parquet", pa.table({"ts": pa.array([NEW_YEAR // 1000], "timestamp[us]")})
    )
    write(tenon, "e1.parquet", [7])
    assert "declare the column as TIMESTAMP_NS" in tenon.fails(
        "input", "run", "-c", "FROM 'e*.parquet'"
    )
    sql = "CREATE TABLE e (ts TIMESTAMP_NS) WITH (path = 'e*.parquet'); FROM e"
    assert tenon.quiet_rows("-c", sql) == [at(0), at(7)]


@pytest.mark.parametrize("suffix", ["csv", "ndjson"])
@pytest.mark.parametrize("role", ["--table", "--stream"])
def test_nanoseconds_from_a_pipe(tenon, suffix, role):
    text = write(tenon, f"e.{suffix}", [1000, 7], id=[1, 2]).read_text()
    assert tenon.quiet_rows("-c", "SELECT ts FROM e", role, "e=-", input=text) == [at(1000), at(7)]


def test_arrow_from_a_pipe_asks_for_a_declaration(tenon):
    tenon.ok("run", "-c", f"SELECT TIMESTAMP_NS '{at(7)}' AS ts", "-o", "e.arrows")

    def run(columns):
        process = tenon.start("run", "-c", f"CREATE STREAM e {columns} WITH (path = '-'); FROM e")
        pipes = process.communicate((tenon / "e.arrows").read_bytes(), PATIENCE)
        return [pipe.decode() for pipe in pipes]

    assert run("(ts TIMESTAMP_NS)") == [f"ts\n{at(7)}\n", ""]
    error = run("")[1]
    assert error.startswith("error[input]: ") and "TIMESTAMP_NS" in error


def test_instants_with_nanoseconds_meet_those_without(tenon):
    tenon.write("t.csv", "id,ts\n1,2026-07-01T22:30:00.000001001Z\n")
    tenon.write("q.csv", "px,ts\n10,2026-07-01T22:30:00.000001Z\n11,2026-07-01T22:30:00.000002Z\n")
    sql = "SELECT id, px FROM 't.csv' t ASOF JOIN 'q.csv' q ON t.ts >= q.ts"
    assert tenon.rows("-c", sql) == ["1,10"]


@pytest.mark.parametrize("digits", ["000001", "000000001"])
def test_digits_do_not_turn_at_time_zone_around_in_silence(tenon, digits):
    tenon.write("e.csv", f"ts\n2026-07-01T22:30:00.{digits}Z\n")
    done = tenon.ok("run", "-c", "SELECT (ts AT TIME ZONE 'Europe/Berlin')::DATE AS d FROM 'e.csv'")
    if len(digits) == 6:
        assert (done.stdout, done.stderr) == ("d\n2026-07-02\n", "")
    else:
        assert "has no zone" in done.stderr and "declare it TIMESTAMPTZ" in done.stderr


@pytest.mark.parametrize(
    "rows",
    [
        "SELECT date_trunc('second', ts) AS ts FROM 'e.csv'",
        "SELECT ts + INTERVAL 1 SECOND AS ts FROM 'e.csv'",
        "SELECT max(date_trunc('second', ts)) AS ts FROM 'e.csv'",
    ],
)
def test_nor_do_they_in_a_time_that_was_computed(tenon, rows):
    tenon.write("e.csv", "ts\n2026-07-01T22:30:00.000000001Z\n")
    tenon.warns("has no zone", "-c", f"SELECT ts AT TIME ZONE 'Europe/Berlin' FROM ({rows})")


def test_date_diff_within_keeps_every_digit(tenon):
    write(tenon, "e.csv", [10**10 + 499, 10**10 + 500, 10**10 + 501])
    start = f"TIMESTAMP_NS '{at(500)}'"
    sql = f"""SELECT date_diff_within(10s, {start}, ts), date_diff_within(10s, ts, {start})
        FROM 'e.csv'"""
    assert tenon.rows("-c", sql) == ["true,true", "true,true", "false,false"]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_nanoseconds_in_zones_lists_and_structs(tenon, suffix):
    kind, value = pa.timestamp("ns"), NEW_YEAR + 7
    columns = {
        "zoned": pa.array([value], pa.timestamp("ns", "Europe/Berlin")),
        "l": pa.array([[value]], pa.list_(kind)),
        "s": pa.array([{"ts": value}], pa.struct({"ts": kind})),
    }
    write_table(tenon / f"e.{suffix}", pa.table(columns))
    rows = tenon.quiet_rows("-c", f"SELECT zoned, l[1], s.ts FROM 'e.{suffix}'")
    assert rows == [",".join([at(7)] * 3)]


def test_a_filter_on_nanoseconds_skips_no_row_group_that_matches(tenon):
    write(tenon, "e.parquet", range(30_000))
    sql = "SELECT count(*) FROM 'e.parquet' WHERE "
    assert tenon.rows("-c", sql + f"ts > '{at(9_998)}' AND ts <= '{at(20_000)}'") == ["10002"]
    assert tenon.rows("-c", sql + f"ts = TIMESTAMP_NS '{at(19_999)}'") == ["1"]
    assert tenon.rows("-c", sql + f"ts > TIMESTAMP '{at(29_000)}'") == ["999"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_ends_of_times_are_written_and_read_again(tenon, suffix):
    rows = [
        "00:00:00,1969-12-31 23:59:59.999999999",
        "23:59:59.999999,2262-04-11 23:47:16.854775806",
        "12:00:00.5,1677-09-23 00:00:00.000000001",
        "24:00:00,infinity",
        ",-infinity",
    ]
    tenon.write("in.csv", "t,ts\n" + "\n".join(rows))
    sql = "CREATE TABLE e (t TIME, ts TIMESTAMP_NS) WITH (path = '{}'); FROM e"
    tenon.ok("run", "-c", sql.format("in.csv"), "-o", f"o.{suffix}")
    assert tenon.quiet_rows("-c", sql.format(f"o.{suffix}")) == rows


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
def test_times_of_day_in_every_unit(tenon, suffix):
    columns = {
        "s": pa.array([3661], pa.time32("s")),
        "ms": pa.array([3661_500], pa.time32("ms")),
        "us": pa.array([3661_000_001], pa.time64("us")),
        "ns": pa.array([3661_000_001_000], pa.time64("ns")),
    }
    write_table(tenon / f"e.{suffix}", pa.table(columns))
    rows = tenon.quiet_rows("-c", f"SELECT *, hour(s), ms < us, us = ns FROM 'e.{suffix}'")
    assert rows == ["01:01:01,01:01:01.5,01:01:01.000001,01:01:01.000001,1,false,true"]


@pytest.mark.parametrize(
    ("kind", "bad"),
    [("TIME", "25:00:00"), ("TIMESTAMP_NS", "2263-01-01 00:00:00"), ("TIMESTAMP_NS", "noon")],
)
def test_a_bad_time_is_named_or_rejected(tenon, kind, bad):
    tenon.write("e.csv", f"id,t\n1,\n2,{bad}\n")
    sql = f"CREATE STREAM e (id INT, t {kind}) WITH (path = 'e.csv'); FROM e"
    error = tenon.fails("input", "run", "-c", sql)
    assert "line 3" in error and bad in error and kind in error
    assert tenon.rows("-c", sql, "--rejects", "rejects") == ["1,"]
    assert [line["raw"] for line in tenon.json_lines("rejects")] == [f"2,{bad}"]


def test_utc_events_meet_the_daily_rates_of_berlin(tenon):
    tenon.write(
        "e.csv", "id,ts\n1,2026-03-28T22:59:59Z\n2,2026-03-28T23:00Z\n3,2026-03-29T22:00Z\n"
    )
    tenon.write("r.csv", "day,rate\n2026-03-28,28\n2026-03-29,29\n2026-03-30,30\n")
    join = "SELECT id, rate FROM 'e.csv' JOIN 'r.csv' ON "
    for sql in [
        join + "(ts AT TIME ZONE 'Europe/Berlin')::DATE = day",
        BERLIN + join + "ts::DATE = day",
        BERLIN + join.replace("JOIN", "ASOF JOIN") + "ts >= day",
    ]:
        assert tenon.quiet_rows("-c", sql) == ["1,28", "2,29", "3,30"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_zone_reads_wall_times_and_writes_offsets(tenon, suffix):
    walls = [
        "2026-01-01 12:00:00",
        "2026-03-29 02:30:00",
        "2026-10-25 02:30:00",
        "2026-07-01T00:00Z",
    ]
    tenon.write("e.csv", "ts\n" + "\n".join(walls))
    sql = BERLIN + "CREATE TABLE e (ts TIMESTAMPTZ) WITH (path = 'e.csv'); SELECT ts, [ts] l FROM e"
    local = [
        "2026-01-01 12:00:00+01",
        "2026-03-29 03:30:00+02",
        "2026-10-25 02:30:00+01",
        "2026-07-01 02:00:00+02",
    ]
    assert tenon.quiet_rows("-c", sql) == [f"{ts},['{ts}']" for ts in local]
    tenon.ok("run", "-c", sql, "-o", f"o.{suffix}")
    again = f"CREATE TABLE o (ts TIMESTAMPTZ, l TIMESTAMPTZ[]) WITH (path = 'o.{suffix}');"
    assert tenon.rows("-c", BERLIN + again + "SELECT ts, l[1] FROM o") == [
        f"{ts},{ts}" for ts in local
    ]
    assert tenon.rows("-c", again + "SELECT ts FROM o WHERE ts = l[1]") == [
        "2026-01-01 11:00:00+00",
        "2026-03-29 01:30:00+00",
        "2026-10-25 01:30:00+00",
        "2026-07-01 00:00:00+00",
    ]


def test_the_zone_holds_for_inferred_columns_and_patterns(tenon):
    tenon.write("e.csv", "ts\n2026-07-01 12:00:00Z\n2026-07-01 12:00:00\n")
    wanted = ["2026-07-01 14:00:00+02", "2026-07-01 12:00:00+02"]
    assert tenon.rows("-c", BERLIN + "FROM 'e.csv'") == wanted
    tenon.write("p.csv", "ts\n01|07|2026 12:00\n")
    options = "path = 'p.csv', delimiter = ',', timestamp_format = '%d|%m|%Y %H:%M'"
    sql = f"{BERLIN} CREATE TABLE p (ts TIMESTAMPTZ) WITH ({options}); FROM p"
    assert tenon.rows("-c", sql) == wanted[1:]


def test_an_unknown_zone_is_named(tenon):
    assert "Berlim" in tenon.fails(
        "binder", "run", "-c", "SET TimeZone = 'Europe/Berlim'; SELECT 1"
    )


@pytest.mark.parametrize("with_schema", [True, False])
def test_debezium_columns(tenon, with_schema):
    after = {"id": 1, "j": '{"a": [1]}', "ts": NEW_YEAR + 7, "t": 3661_000_001, "ip": "10.0.0.0/8"}
    fields = [
        {"type": "int32", "field": "id"},
        {"type": "string", "field": "j", "name": "io.debezium.data.Json"},
        {"type": "int64", "field": "ts", "name": "io.debezium.time.NanoTimestamp"},
        {"type": "int64", "field": "t", "name": "io.debezium.time.MicroTime"},
        {"type": "string", "field": "ip"},
    ]
    event = {"before": None, "after": after, "op": "c"}
    images = [{"type": "struct", "fields": fields, "field": name} for name in ["before", "after"]]
    wrapped = {"schema": {"type": "struct", "fields": images}, "payload": event}
    tenon.write("u.json", json.dumps(wrapped if with_schema else event) + "\n")
    units = "" if with_schema else ", timestamp_unit = 'ns', timestamp_unit.t = 'us'"
    sql = f"""CREATE STREAM u (id INT, j JSON, ts TIMESTAMP_NS, t TIME, ip INET, PRIMARY KEY (id))
        WITH (path = 'u.json', format = 'debezium-json'{units});
        SELECT u.*, j->>'$.a[0]' AS a FROM (VALUES (1)) o(id) JOIN u USING (id)"""
    assert json.loads(tenon.ok("run", "-c", sql, "--format", "ndjson").stdout) == {
        **after,
        "j": {"a": [1]},
        "ts": at(7),
        "t": "01:01:01.000001",
        "a": "1",
    }


def test_an_open_end_is_closed_with_the_current_date(tenon):
    tenon.write("e.csv", "id,k,d\n1,a,2020-01-15\n2,a,2020-03-01\n3,a,2999-01-01\n")
    tenon.write("s.csv", "k,lo,hi,tier\na,2020-01-01,2020-01-31,old\na,2020-02-01,,new\n")
    sql = """SELECT e.id, s.tier FROM 'e.csv' e LEFT JOIN 's.csv' s
        ON e.k = s.k AND e.d BETWEEN s.lo AND coalesce(s.hi, current_date)"""
    assert tenon.quiet_rows("-c", sql) == ["1,old", "2,new", "3,"]


def test_a_bounded_run_has_one_now_which_its_replay_keeps(tenon):
    tenon.write("e.csv", "id\n" + "1\n" * 20_000)
    tenon.write(
        "job.sql",
        """CREATE STREAM e (id INT) WITH (path = 'e.csv');
        SELECT epoch_us(now() + to_days(id - 1)) AS us, current_date = now()::DATE AS same
        FROM e""",
    )
    before = datetime.now(UTC).timestamp()
    (row,) = set(tenon.rows("job.sql", "--threads", "3", "--record", "events"))
    micros = int(row.removesuffix(",true"))
    assert before - 1 <= micros / 1e6 <= datetime.now(UTC).timestamp() + 1
    assert replayed(tenon) == [{"us": micros, "same": True}] * 20_000


def test_now_advances_on_a_live_stream_and_replays_exactly(tenon):
    tenon.write("job.sql", "CREATE STREAM e (id INT) WITH (path = '-'); SELECT id, now() t FROM e")
    process = tenon.start("run", "job.sql", "--format", "ndjson", "--record", "events")
    rows = []

    def send():
        process.stdin.write(b'{"id": 1}\n')
        rows.append(json.loads(read_line(process.stdout)))
        return len({row["t"] for row in rows}) == 5

    wait_until(send)
    process.stdin.close()
    assert process.wait(PATIENCE) == 0
    times = [datetime.fromisoformat(row["t"]) for row in rows]
    assert times == sorted(times)
    assert replayed(tenon) == rows


TICKS = """
CREATE STREAM t (id INT, ts TIMESTAMP_NS, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)
  WITH (path = 't.csv');
CREATE STREAM q (px TIME, ts TIMESTAMP_NS, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)
  WITH (path = 'q.csv');
SELECT id, px, q.ts FROM t ASOF JOIN q ON t.ts >= q.ts"""


def test_a_row_that_is_one_nanosecond_late_is_rejected_in_a_replay_too(tenon):
    tenon.write("job.sql", TICKS)
    write(tenon, "q.csv", [1100, 1900], px=["10:00:00", "11:00:00"])
    write(tenon, "t.csv", [1500, 1499, 1500], id=[1, 2, 3])
    done = tenon.ok("run", "job.sql", "--rejects", "rejects", "--record", "events")
    assert done.stdout.splitlines()[1:] == [f"{id},10:00:00,{at(1100)}" for id in (1, 3)]
    (late,) = tenon.json_lines("rejects")
    assert late["late"] and late["position"] == "line 3" and at(1500) in late["reason"]
    assert replayed(tenon) == [{"id": id, "px": "10:00:00", "ts": at(1100)} for id in (1, 3)]


def test_nanoseconds_outlive_a_checkpoint(tenon):
    tenon.write("job.sql", TICKS)
    write(tenon, "q.csv", [1100, 1900], px=["10:00:00", "11:00:00"])
    write(tenon, "t.csv", [1500], id=[1])
    job = ["run", "job.sql", "--checkpoint", "state", "-o", "out.csv"]
    tenon.ok(*job)
    tenon.append("t.csv", f"2,{at(1499)}\n3,{at(1899)}\n4,{at(1900)}\n")
    tenon.ok(*job)
    assert tenon.read("out.csv").splitlines()[1:] == [
        f"1,10:00:00,{at(1100)}",
        f"3,10:00:00,{at(1100)}",
        f"4,11:00:00,{at(1900)}",
    ]
    tenon.write("job.sql", TICKS.replace("TIMESTAMP_NS", "TIMESTAMP"))
    tenon.fails("checkpoint", *job)


def test_another_zone_is_another_query_to_a_checkpoint(tenon):
    tenon.write("e.csv", "ts\n2026-01-01 23:30:00Z\n")
    sql = "CREATE STREAM e (ts TIMESTAMPTZ) WITH (path = 'e.csv'); SELECT ts::DATE AS day FROM e"
    job = ["--checkpoint", "state", "-o", "out.csv"]
    tenon.ok("run", "-c", BERLIN + sql, *job)
    assert tenon.read("out.csv") == "day\n2026-01-02\n"
    tenon.fails("checkpoint", "run", "-c", sql, *job)


def two_way(tenon, prefix, kind, on, times, spell, holds):
    """Deals ordered times to two streams, and holds their LEFT join to a search of all pairs."""
    rng = random.Random(on)
    rows = [(rng.choice("ab"), id, time) for id, time in enumerate(times)]
    events = []
    for stream, id, time in rows:
        events.append({"stream": stream, "row": {"id": id, "k": 1, "ts": spell(time)}})
        if id % 97 == 0:
            events.append({"restart": True})
    columns = f"(id INT, k INT, ts {kind}, WATERMARK FOR ts AS ts - INTERVAL '0' SECOND)"
    sql = f"""{prefix} CREATE STREAM a {columns}; CREATE STREAM b {columns};
        SELECT a.id AS a, b.id AS b FROM a LEFT JOIN b ON a.k = b.k AND {on}"""
    left, right = ([row[1:] for row in rows if row[0] == name] for name in "ab")
    wanted = [(i, j) for i, a in left for j in [j for j, b in right if holds(a, b)] or [None]]
    assert sorted(replay(tenon, sql, events)) == wanted


@pytest.mark.parametrize(
    ("on", "holds"),
    [
        (
            "b.ts BETWEEN a.ts - INTERVAL 2 MICROSECOND AND a.ts + INTERVAL 1 MICROSECOND",
            # As in DuckDB, a sum with an interval is a TIMESTAMP.
            lambda a, b: a // 1000 * 1000 - 2000 <= b <= a // 1000 * 1000 + 1000,
        ),
        (
            "b.ts >= a.ts AND b.ts < a.ts + INTERVAL 1 MICROSECOND",
            lambda a, b: a <= b < a // 1000 * 1000 + 1000,
        ),
    ],
)
def test_a_two_way_bound_in_nanoseconds(tenon, on, holds):
    times = sorted(random.Random(1).sample(range(200_000), 600))
    two_way(tenon, "", "TIMESTAMP_NS", on, times, at, holds)


@pytest.mark.parametrize("start", [(2026, 3, 27), (2026, 10, 23)])
@pytest.mark.parametrize("days", [1, -1])
def test_a_two_way_bound_of_a_day_that_is_not_24_hours(tenon, start, days):
    zone = ZoneInfo("Europe/Berlin")
    times = [datetime(*start, tzinfo=UTC) + timedelta(minutes=20 * n) for n in range(330)]

    def holds(a, b):
        wall = a.astimezone(zone) + timedelta(days=days)
        # Of a wall time that comes twice, DuckDB takes the one that is 24 hours away.
        is_repeated = wall.utcoffset() > wall.replace(fold=1).utcoffset()
        other = a + timedelta(days=days) if is_repeated else wall.astimezone(UTC)
        return min(a, other) <= b <= max(a, other)

    bounds = "a.ts AND a.ts + INTERVAL 1 DAY" if days > 0 else "a.ts - INTERVAL 1 DAY AND a.ts"
    two_way(tenon, BERLIN, "TIMESTAMPTZ", f"b.ts BETWEEN {bounds}", times, str, holds)


def test_a_time_is_not_compared_with_a_timestamp(tenon):
    sql = "SELECT TIME '10:00:00' = TIMESTAMP '2026-01-01 10:00:00'"
    assert "cannot compare" in tenon.fails("binder", "run", "-c", sql)
