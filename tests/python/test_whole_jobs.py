"""`tenon.run` and `tenon.reader` run jobs as the command line does."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tenon
from children import children, folder, interrupted_when, write  # noqa: F401
from harness import TENON, wait_until

pytestmark = pytest.mark.filterwarnings("error")

JOIN = "SELECT o.id, u.name FROM o LEFT JOIN u USING (user_id)"
JOINED = [{"id": 1, "name": "Ada"}, {"id": 2, "name": None}]
INPUTS = {"tables": {"u": "users.csv"}, "streams": {"o": Path("orders.csv")}}
LIVE = {**INPUTS, "follow": True}


@pytest.fixture(autouse=True)
def files(folder):  # noqa: F811
    write("orders.csv", "id,user_id\n1,10\n2,11\n")
    write("users.csv", "user_id,name\n10,Ada\n")


def append(text):
    with open("orders.csv", "a") as file:
        file.write(text)


def has_written(text):
    return lambda: os.path.exists("out.csv") and text in Path("out.csv").read_text()


def test_a_script_is_text_or_a_file():
    assert tenon.run(JOIN, **INPUTS).to_pylist() == JOINED
    assert tenon.run(f"{JOIN} -- as in job.sql", **INPUTS).to_pylist() == JOINED
    assert tenon.run(JOIN + " " * 1_000_000, **INPUTS).to_pylist() == JOINED
    for script in (write("job", JOIN), str(write("my job.sql", JOIN)), str(write("-o.sql", JOIN))):
        assert tenon.run(script, **INPUTS).to_pylist() == JOINED


def test_no_rows_still_have_their_columns():
    assert tenon.run(f"{JOIN} WHERE id > 5", **INPUTS).schema.names == ["id", "name"]


@pytest.mark.parametrize("make", [pa.table, pa.record_batch, pl.DataFrame])
def test_rows_in_memory_meet_files(make):
    users = make({"user_id": [10], "name": ["Ada"]})
    assert tenon.run(JOIN, {"u": users}, {"o": "orders.csv"}).to_pylist() == JOINED


def test_options_reach_the_command():
    append("x,12\n")
    sql = f"CREATE STREAM o (id BIGINT, user_id BIGINT); {JOIN}"
    options = {"rejects": Path("-r.ndjson"), "threads": 1, "follow": False, "misses": None}
    with pytest.warns(tenon.InputWarning, match="1 .*-r.ndjson"):
        assert tenon.run(sql, **INPUTS, output="out.parquet", **options) is None
    assert pq.read_table("out.parquet").to_pylist() == JOINED
    assert json.loads(Path("-r.ndjson").read_text())["raw"] == "x,12"

    tenon.run("SELECT '=1' AS a", output="out", format="csv", escape_formulas=True)
    assert Path("out").read_text() == "a\n'=1\n"


def test_params_are_values():
    params = {"text": "x'; --=", "n": 2, "day": date(2026, 1, 31), "yes": True, "empty": ""}
    sql = "SELECT $text a, $n::INT + 1 b, $day::DATE c, $yes::BOOLEAN d, $empty e"
    [row] = tenon.run(sql, params=params).to_pylist()
    assert list(row.values()) == ["x'; --=", 3, date(2026, 1, 31), True, ""]


def test_params_keep_their_types():
    values = [4.5, -(2**31), 2**40, Decimal("9.995"), Decimal("0.01"), Decimal("1E+3"), False]
    values += [datetime(2026, 3, 1, 12), datetime(2026, 3, 1, tzinfo=UTC), date(2026, 3, 1)]
    params = {f"p{number}": value for number, value in enumerate(values)}
    sql = "SELECT " + ", ".join(f"${name} AS {name}" for name in params)
    assert tenon.run(sql, params=params).to_pylist() == [params]

    sql = "SELECT range AS n FROM range(9) WHERE range > $least AND $nine < $ten LIMIT $two"
    params = {"least": 4.5, "nine": 9, "ten": 10, "two": 2}
    assert tenon.run(sql, params=params)["n"].to_pylist() == [5, 6]


@pytest.mark.parametrize(
    ("sql", "kind"),
    [
        ("SELECT\nnope FROM 'users.csv'", "binder"),
        ("SELEC 1", "syntax"),
        ("FROM 'absent.csv'", "io"),
        ("SELECT name::INT FROM 'users.csv'", "trap"),
    ],
)
@pytest.mark.parametrize("output", [None, "out.csv"])
def test_an_error_keeps_its_kind_and_its_words(sql, kind, output):
    script = write("job.sql", sql)
    with pytest.raises(tenon.Error) as raised:
        tenon.run(script, output=output)
    printed = subprocess.run([TENON, "run", script], capture_output=True, text=True).stderr
    assert (raised.value.kind, str(raised.value)) == (kind, printed.rstrip("\n"))
    assert not os.path.exists("out.csv")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reject": "r"}, 'did you mean "--rejects"'),
        ({"rejects": ""}, "empty"),
        ({"format": "csv"}, "needs an `output`"),
        ({"checkpoint": "state"}, "needs an `output`"),
        ({"follow": True}, "tenon.reader"),
        ({"tables": {"a=b": "users.csv"}}, "cannot be the name"),
    ],
)
def test_wrong_options(options, words):
    with pytest.raises(tenon.Error, match=words) as raised:
        tenon.run("SELECT 1", **options)
    assert raised.value.kind == "usage"


def test_wrong_types():
    with pytest.raises(TypeError, match="Arrow data"):
        tenon.run(JOIN, {"u": [{"user_id": 1}]})
    with pytest.raises(TypeError, match="param n"):
        tenon.run("SELECT $n", params={"n": None})


def test_a_warning_keeps_its_hint_and_points_at_the_caller():
    sql = f"CREATE TABLE u (user_id BIGINT, name VARCHAR); {JOIN}"
    with pytest.warns(tenon.InputWarning, match="given no data.*\nhelp: pass it") as caught:
        tenon.run(sql, streams=INPUTS["streams"])
    assert [warning.filename for warning in caught] == [__file__]
    # Here warnings are errors.
    with pytest.raises(tenon.InputWarning):
        tenon.run(sql, streams=INPUTS["streams"], output="out.csv", follow=True)


def test_a_job_is_stopped_at_its_start_even_where_sigint_is_ignored():
    sql = f"CREATE TABLE u (user_id BIGINT, name VARCHAR); {JOIN}"
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with pytest.raises(tenon.InputWarning):
            tenon.run(sql, streams=INPUTS["streams"], output="out.csv", follow=True)
    finally:
        signal.signal(signal.SIGINT, before)
    assert children() == []


def test_more_warnings_than_a_pipe_holds():
    spare = {f"{'x' * 1000}{n}": "users.csv" for n in range(100)}
    with pytest.warns(tenon.InputWarning, match="never reads") as caught:
        assert len(tenon.run("FROM 'users.csv'", spare)) == 1
    assert len(caught) == len(spare)


def test_a_reader_follows_until_it_is_closed():
    with tenon.reader(JOIN, **LIVE) as rows:
        assert rows.read_next_batch().to_pylist() == JOINED
        append("3,10\n")
        assert rows.read_next_batch().to_pylist() == [{"id": 3, "name": "Ada"}]
    assert children() == []


def test_a_dropped_reader_ends_its_job():
    rows = tenon.reader(JOIN, **LIVE)
    assert len(children()) == 1
    del rows


def test_a_live_job_that_fails_does_not_seem_to_end():
    rows = tenon.reader(JOIN, **LIVE)
    rows.read_next_batch()
    append("x,10\n")
    with pytest.raises(tenon.Error, match="line 4") as caught:
        rows.read_all()
    assert "Z]" not in str(caught.value), "the time of the log is no part of the message"


def test_ctrl_c_lets_a_live_job_take_its_checkpoint():
    checkpoint, earlier = Path("state/checkpoint"), []

    def has_gone_past_a_checkpoint():
        if not earlier and checkpoint.exists():
            earlier.append(checkpoint.read_bytes())
            append("3,10\n")
        return has_written("3,Ada")()

    options = {"checkpoint": "state", "checkpoint_interval": timedelta(hours=1)}
    with interrupted_when(has_gone_past_a_checkpoint):
        tenon.run(JOIN, **LIVE, output="out.csv", **options)
    assert checkpoint.read_bytes() != earlier[0]
    assert Path("out.csv").read_text() == "id,name\n1,Ada\n2,\n3,Ada\n"


@pytest.mark.parametrize("output", [None, "out.csv"])
def test_ctrl_c_leaves_nothing_of_a_bounded_job(output):
    numbers = pa.table({"n": pa.arange(0, 1_000_000)})
    sql = "SELECT a.n FROM a JOIN b ON xor(a.n, b.n) < 0"
    with interrupted_when(lambda: os.path.exists("misses")):
        tenon.run(sql, {"a": numbers, "b": numbers}, output=output, threads=1, misses="misses")
    assert not os.path.exists("out.csv")


def test_a_job_that_is_killed_is_an_error():
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(tenon.run, JOIN, **LIVE, output="out.csv")
        wait_until(has_written("Ada"))
        os.kill(children()[0], signal.SIGKILL)
    assert "signal 9" in str(running.exception())


def test_a_job_ends_when_python_is_killed():
    program = "import tenon; tenon.run('FROM o', streams={'o': 'orders.csv'}, **OPTIONS)"
    program = program.replace("OPTIONS", repr({"output": "out.csv", "follow": True}))
    # The job inherits this pipe, which therefore ends only when the job has.
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as python:
        wait_until(has_written("2,11"))
        python.kill()
        assert python.communicate(timeout=60)[0] == b""


def test_a_changed_query_goes_on_when_that_is_accepted(tmp_path):
    orders, output = tmp_path / "o.csv", tmp_path / "out.ndjson"
    job = {"streams": {"o": orders}, "output": output, "checkpoint": tmp_path / "state"}
    orders.write_text("id\n1\n")
    tenon.run("SELECT id FROM o", **job)
    orders.write_text("id\n1\n2\n")
    with pytest.raises(tenon.Error, match="the select list was"):
        tenon.run("SELECT -id AS debit FROM o", **job)
    with pytest.warns(match='keep its place in "o"'):
        tenon.run("SELECT -id AS debit FROM o", **job, accept_changes=True)
    assert output.read_text().splitlines() == ['{"id":1}', '{"debit":-2}']
