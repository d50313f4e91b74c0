"""Paths serve a compiled query as rows do, and are read as the command line reads them."""

import gzip
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tenon
from children import children, folder, interrupted_when, is_read_by_a_child, write  # noqa: F401
from harness import wait_until

pytestmark = pytest.mark.filterwarnings("error")

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
JOIN = "SELECT o.id, u.name FROM o LEFT JOIN u USING (user_id)"
JOINED = [{"id": 1, "name": "Ada"}, {"id": 2, "name": None}]
ORDERS = pa.table({"id": [1, 2], "user_id": [10, 11]})
NUMBERS = "CREATE STREAM s (n BIGINT); SELECT n FROM s"


@pytest.fixture(autouse=True)
def files(folder):  # noqa: F811
    write("orders.csv", "id,user_id\n1,10\n2,11\n")
    write("users.csv", "user_id,name\n10,Ada\n")


def many_numbers(last=""):
    """Far more than a pipe holds."""
    return write("many.csv", "n\n" + "1\n" * 1_000_000 + last)


def failure(action, *arguments, **options):
    with pytest.raises(tenon.Error) as raised:
        action(*arguments, **options)
    assert str(raised.value).startswith(f"error[{raised.value.kind}]: ")
    return str(raised.value)


@pytest.mark.parametrize("kind", [str, Path])
def test_every_call_takes_a_path(kind):
    query = tenon.compile(JOIN, {"u": kind("users.csv")}, {"o": kind("orders.csv")})
    assert query.run().to_pylist() == query.run().to_pylist() == JOINED
    assert query.run(ORDERS).to_pylist() == JOINED

    pq.write_table(ORDERS[1:], "later.parquet")
    write("new.ndjson", '{"user_id": 11, "name": "Bo"}\n')
    query.replace_table("u", kind("new.ndjson"))
    later, expected = kind("later.parquet"), [{"id": 2, "name": "Bo"}]
    assert query.run(later).to_pylist() == expected
    assert query.reader(later).read_all().to_pylist() == expected
    assert query.push("o", later).to_pylist() == expected


def test_a_url_is_a_path():
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            site = f"http://127.0.0.1:{server.server_port}"
            script = write(
                "job/job.sql", f"CREATE TABLE u WITH (path = '{site}/users.csv'); {JOIN}"
            )
            query = tenon.compile(script, streams={"o": f"{site}/orders.csv"})
            assert query.run().to_pylist() == query.run(f"{site}/orders.csv").to_pylist() == JOINED
            assert "error[io]" in failure(query.replace_table, "u", f"{site}/absent.csv")
        finally:
            server.shutdown()


def test_globs_partitions_and_compression():
    for day in (1, 2):
        Path(f"day={day}").mkdir()
        Path(f"day={day}/part.csv.gz").write_bytes(gzip.compress(f"n\n{day}0\n".encode()))
    query = tenon.compile("SELECT n + day AS x FROM 'day=1/part.csv.gz'")
    assert query.run()["x"].to_pylist() == [11]
    assert query.run("day=*/*.gz")["x"].to_pylist() == [11, 22]


@pytest.mark.parametrize("example", ["orders", "clicks", "trades"])
def test_an_example_gives_what_its_job_gives(example):
    script = EXAMPLES / example / "enrich.sql"
    expected = tenon.run(script)
    assert len(expected) > 1
    assert tenon.compile(script).run().equals(expected)


@pytest.mark.parametrize(
    ("text", "sql"),
    [
        ("a;b\n1,5;31.01.2026\n", "FROM read_csv('t', delim = ';', decimal = ',')"),
        ("a,b\n1,NA\n2,-\n", "FROM read_csv('t', nullstr = ['NA', '-'], types = ['VARCHAR'])"),
        ("1,2\n", "FROM read_csv('t', columns = {'it''s': 'TINYINT', 'b': 'DOUBLE'})"),
        ("a\n1\n", "SELECT * FROM read_csv('t') x, read_csv('t', all_varchar = true) y"),
        ("id,id,\n1,2,3\n", "FROM 't'"),
        ("a\n1\n", "FROM read_csv(['t', 't'], filename = true)"),
        ('{"a": {"x y": [1, 2]}, "b": [{"c": null}]}\n', "SELECT a FROM 't'"),
        ("at\n2026-01-31 10:00:00.123456789\n", "SELECT typeof(t.at), t.at FROM 't' t"),
        ("ip\n10.0.0.1\n", "SELECT typeof(ip) FROM read_csv('t', types = {'ip': 'INET'})"),
        (
            "t\n2026-07-01 10:00:00\n",
            "SET timezone = 'Europe/Oslo'; FROM read_csv('t', types = {'t': 'TIMESTAMPTZ'})",
        ),
        (
            'ip,j,ns,z,h,tm,u\n::1,"{""a"":1}",2026-01-31 10:00:00.000000001,2026-07-01 10:00:00,'
            "170141183460469231731687303715884105,10:00:01,00000000-0000-0000-0000-000000000001\n",
            """SET timezone = 'Asia/Tokyo';
               CREATE TABLE t (ip INET, j JSON, ns TIMESTAMP_NS, z TIMESTAMPTZ, h HUGEINT, tm TIME,
                               u UUID) WITH (path = 't');
               SELECT *, family(ip), j ->> 'a' FROM t""",
        ),
        ("k\n1\n", "CREATE STREAM s WITH (path = 't'); FROM table(s)"),
        ("k,v\n1,\n", "SELECT v + 1, v FROM 't'"),
        ("k,v\n1,\n", "SELECT t.v FROM 'orders.csv' o JOIN 't' t ON o.id = t.k"),
        ("k,v\n1,\n", "SELECT o.id FROM 'orders.csv' o ANTI JOIN 't' t ON o.id = t.v"),
        ("k,v\n1,a\n1,b\n", "SELECT k, count(*) FROM 't' a JOIN 't' b USING (k) GROUP BY k"),
        ("k,v\n1,oops\n", "CREATE TABLE t (k INT, v INT) WITH (path = 't'); SELECT k FROM t"),
        (
            "k,v\n1,oops\n",
            """CREATE TABLE t (k INT, v INT) WITH (path = 't');
               SELECT id FROM 'orders.csv' JOIN t ON id = k""",
        ),
    ],
)
def test_a_script_gives_what_its_job_gives(text, sql):
    write("t", text)
    expected = tenon.run(sql)
    assert len(expected) > 0
    assert tenon.compile(sql).run().equals(expected)


def test_declared_columns_and_options_drive_the_reader():
    query = tenon.compile(
        """CREATE STREAM s (code VARCHAR, price DECIMAL(5,2), day DATE)
           WITH (date_format = '%d/%m/%Y', seek_to = 'earliest'); FROM s"""
    )
    rows = query.run(write("s.csv", "day,code,price,other\n01/02/2026,7,1.1,x\n"))
    assert rows.to_pylist() == [{"code": "7", "price": Decimal("1.10"), "day": date(2026, 2, 1)}]


def test_a_schema_drives_the_reader():
    schema = pa.schema({'a "b"': pa.string(), "n": pa.int8(), "l": pa.large_list(pa.int32())})
    query = tenon.compile("FROM s", streams={"s": schema})
    rows = query.run(write("s.ndjson", '{"a \\"b\\"": 1, "n": 2, "l": [3]}\n'))
    assert rows.equals(pa.table([["1"], [2], [[3]]], schema))


def test_types_that_sql_cannot_name_are_carried():
    rows = pa.table({"d": pa.array([5], pa.duration("s")), "n": [1]})
    pq.write_table(rows, "s.parquet")
    assert tenon.compile("FROM s", streams={"s": rows.schema}).run("s.parquet").equals(rows)


def test_a_value_that_does_not_fit_an_inferred_type_is_not_bent_to_it():
    write("codes.csv", "code\n" + "1001\n" * 600_000 + "01001\n")
    assert "01001" in failure(tenon.compile("FROM 'codes.csv'").run)


@pytest.mark.parametrize("name", ["it's'); FROM 'users.csv' --.csv", "--help", 'a "b"\n$x\\.csv'])
def test_names_and_paths_stay_text(name):
    write(name, "n\n1\n")
    quoted = name.replace('"', '""')
    query = tenon.compile(f'FROM "{quoted}"', {name: name})
    assert query.run().to_pylist() == query.run(name).to_pylist() == [{"n": 1}]


def test_paths_in_a_script_are_relative_to_it_and_the_callers_are_not():
    write("job/users.csv", "user_id,name\n11,Bo\n")
    query = tenon.compile(
        write("job/job.sql", f"CREATE TABLE u WITH (path = 'users.csv'); {JOIN}"),
        streams={"o": "orders.csv"},
    )
    assert query.run()["name"].to_pylist() == [None, "Bo"]
    query.replace_table("u", "users.csv")
    assert query.run().to_pylist() == JOINED


def test_what_the_caller_gives_takes_the_place_of_the_scripts_source():
    sql = f"""CREATE TABLE u WITH (path = 'absent.csv');
              CREATE STREAM o WITH (connector = 'kafka', topic = 'orders'); {JOIN}"""
    assert tenon.compile(sql, {"u": "users.csv"}, {"o": "orders.csv"}).run().to_pylist() == JOINED
    query = tenon.compile(sql, {"u": "users.csv"}, {"o": ORDERS.schema})
    assert query.run(ORDERS).to_pylist() == JOINED
    assert "is live" in failure(tenon.compile, sql, {"u": "users.csv"})


def test_a_file_is_the_history_of_a_build_stream():
    sql = JOIN.replace("LEFT", "LEFT LATEST")
    query = tenon.compile(sql, streams={"o": ORDERS.schema, "u": "users.csv"})
    assert query.gate_open
    assert query.run(ORDERS).to_pylist() == JOINED


def test_a_file_is_pushed_with_its_ops():
    sql = f"CREATE STREAM u (user_id BIGINT PRIMARY KEY, name VARCHAR); {JOIN}"
    query = tenon.compile(sql, streams={"o": ORDERS.schema})
    query.signal("u", "history_start")
    query.push("u", write("u.csv", "user_id,name\n10,Ada\n11,Bo\n11,Bo\n"), ["+I", "+I", "-D"])
    with pytest.raises(tenon.GateClosed) as wait:
        query.run("orders.csv")
    query.signal("u", "history_end")
    assert wait.value.resume().to_pylist() == JOINED


def test_the_files_of_a_two_way_join_are_left_to_a_job():
    columns = "(k INT, t TIMESTAMP, WATERMARK FOR t AS t)"
    sql = f"""CREATE STREAM l {columns}; CREATE STREAM r {columns};
              FROM l JOIN r ON l.k = r.k AND r.t BETWEEN l.t AND l.t + INTERVAL 1 HOUR"""
    assert "two-way" in failure(tenon.compile, sql, streams={"l": "l.csv", "r": "r.csv"})


def test_errors_are_those_of_the_command_line():
    query = tenon.compile(NUMBERS)
    for path in ("absent.csv", "users.csv", many_numbers("x\n")):
        expected = failure(tenon.run, NUMBERS, streams={"s": path})
        assert failure(query.run, path) == expected
        assert failure(query.push, "s", path) == expected
        assert failure(lambda path=path: query.reader(path).read_all()) == expected
    assert "line 1000002" in expected
    assert failure(tenon.compile, "FROM 'absent.csv'") == failure(tenon.run, "FROM 'absent.csv'")
    assert "error[io]" in failure(tenon.compile, "absent.sql")
    assert "UTF-8" in failure(query.run, os.fsdecode(b"\xff.csv"))
    assert 'did you mean "s"' in failure(query.push, "ss", "users.csv")


def test_a_table_without_rows_is_warned_of():
    with pytest.warns(tenon.InputWarning, match='"u" has no rows'):
        query = tenon.compile(JOIN, {"u": write("u.csv", "user_id,name\n")}, {"o": "orders.csv"})
    assert query.run()["name"].to_pylist() == [None, None]
    query.replace_table("u", "users.csv")
    assert query.run().to_pylist() == JOINED


def test_a_broken_file_replaces_no_table():
    query = tenon.compile(JOIN, {"u": "users.csv"}, {"o": "orders.csv"})
    broken = write("broken.csv", "user_id,name\n11,Bo\nx,Cy\n")
    assert "line 3" in failure(query.replace_table, "u", broken)
    assert query.run().to_pylist() == JOINED


def test_a_readers_warning_points_at_the_caller():
    Path("latin.csv").write_bytes("user_id,name\n10,José\n".encode("cp1252"))
    with pytest.warns(tenon.InputWarning, match="1252") as caught:
        query = tenon.compile(JOIN, {"u": "latin.csv"}, {"o": ORDERS.schema})
    assert [warning.filename for warning in caught] == [__file__]
    assert query.run(ORDERS)["name"].to_pylist() == ["José", None]


def test_a_reader_holds_its_file_back_until_it_is_dropped():
    reader = tenon.compile(NUMBERS).reader(many_numbers())
    assert 0 < len(reader.read_next_batch()) < 1_000_000
    assert len(children()) == 1
    del reader


@pytest.mark.parametrize("call", ["run", "reader"])
def test_a_limit_ends_the_reading(call):
    result = getattr(tenon.compile(NUMBERS + " LIMIT 2"), call)(many_numbers("x\n"))
    assert len(pa.table(result)) == 2
    assert children() == []


def test_a_trap_ends_the_reading():
    query = tenon.compile("CREATE STREAM s (n BIGINT); SELECT (n * 1000)::TINYINT FROM s")
    assert "error[trap]" in failure(query.run, many_numbers())


@pytest.mark.parametrize("sent", [b"", b"n\n1\n2\n"])
def test_ctrl_c_and_cancel_stop_a_wait_for_rows(sent):
    os.mkfifo("slow.csv")
    query = tenon.compile(NUMBERS)

    def has_begun():
        return query.metrics()["rows_in"] > before if sent else is_read_by_a_child("slow.csv")

    with open("slow.csv", "r+b", buffering=0) as fifo:
        before = 0
        fifo.write(sent)
        with interrupted_when(has_begun):
            query.run("slow.csv")
        assert children() == []

        before = query.metrics()["rows_in"]
        fifo.write(sent)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(query.run, "slow.csv")
            wait_until(has_begun)
            wait_until(lambda: query.cancel() or running.done())
    assert isinstance(running.exception(), tenon.Cancelled)
    assert len(query.run(write("one.csv", "n\n1\n"))) == 1
