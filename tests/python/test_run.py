"""Compiling and probing, with Arrow as hosts send it."""

import gc
import pickle
from datetime import datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import tenon

SQL = "SELECT id, name FROM orders LEFT JOIN users USING (user_id)"
USERS = pa.table({"user_id": [1, 2], "name": ["ada", "a name of more than twelve bytes"]})
ORDERS = pa.table({"id": [10, 11, 12, 13], "user_id": [2, None, 1, 9]})
EXPECTED = {"id": [10, 11, 12, 13], "name": [USERS["name"][1].as_py(), None, "ada", None]}


class OnlyArray:
    def __init__(self, table):
        self.__arrow_c_array__ = table.combine_chunks().to_batches()[0].__arrow_c_array__


FORMS = {
    "table": lambda table: table,
    "batch": lambda table: table.to_batches()[0],
    "array protocol": OnlyArray,
    "chunks": lambda table: pa.concat_tables([table[:1], table[:0], table[1:]]),
    "slice": lambda table: pa.concat_tables([table] * 3).combine_chunks()[len(table) : -len(table)],
    "reader": lambda table: table.to_reader(max_chunksize=1),
    "other order": lambda table: table.select(table.column_names[::-1]),
    "polars": pl.DataFrame,
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "duckdb": lambda table: duckdb.connect().from_arrow(table),
}


def compile_orders(sql=SQL, users=USERS, **options):
    return tenon.compile(sql, {"users": users}, {"orders": ORDERS.schema}, **options)


@pytest.fixture(scope="module")
def query():
    return compile_orders()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_serves_as_table_and_as_input(form):
    query = compile_orders(users=FORMS[form](USERS))
    assert query.run(FORMS[form](ORDERS)).to_pydict() == EXPECTED


def test_one_query_takes_every_string_layout():
    query = tenon.compile(
        "SELECT user_id FROM names JOIN users USING (name)",
        {"users": USERS},
        {"names": pa.schema({"name": pa.string()})},
    )
    names = pa.array([USERS["name"][1].as_py(), None, "ada"])
    layouts = [names.cast(type) for type in (pa.string(), pa.large_string(), pa.string_view())]
    for bits in (8, 16, 32, 64):
        for index in (f"int{bits}", f"uint{bits}"):
            layouts.append(names.dictionary_encode().cast(pa.dictionary(index, pa.string())))
    for column in layouts * 2:
        assert query.run(pa.record_batch({"name": column}))["user_id"].to_pylist() == [2, 1]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_every_timestamp_unit(unit):
    time = datetime(2026, 1, 2, 3, 4, 5)
    query = tenon.compile("CREATE STREAM s (t TIMESTAMP); FROM s")
    rows = pa.table({"t": pa.array([time], pa.timestamp(unit))})
    assert query.run(rows).to_pylist() == [{"t": time}]


def test_no_rows_keep_the_schema(query):
    for nothing in (ORDERS[:0], ORDERS.to_batches()[0][:0]):
        assert query.run(nothing).equals(query.schema.empty_table())


def test_a_different_schema_names_the_column(query):
    for rows in (ORDERS.drop_columns("user_id"), pa.table({"id": [1], "user_id": ["1"]})):
        with pytest.raises(tenon.Error, match='"user_id"') as raised:
            query.run(rows)
        assert raised.value.kind == "input"
    with pytest.raises(tenon.Error, match='"user_id"'):
        compile_orders("CREATE STREAM orders (id BIGINT, user_id DATE); FROM orders")


def test_results_outlive_the_query_and_the_input():
    gc.collect()
    before = pa.total_allocated_bytes()
    result = compile_orders().run(pa.table(ORDERS.to_pydict()))
    gc.collect()
    assert result.to_pydict() == EXPECTED
    del result
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize("threads", [1, 3])
def test_an_input_of_several_ranges_keeps_its_order(threads):
    ids = pa.arange(0, 2_500_000)
    orders = pa.table({"id": ids, "user_id": pc.bit_wise_and(ids, 3)})
    query = compile_orders("SELECT id FROM orders JOIN users USING (user_id)", threads=threads)
    expected = orders.filter(pc.field("user_id").isin([1, 2]))["id"]
    assert query.run(orders)["id"].equals(expected)


def test_a_trap_counts_rows_from_the_start_of_the_input():
    query = compile_orders("SELECT id::TINYINT FROM orders")
    orders = pa.table({"id": [1, 2, 3, 4, 999], "user_id": [0] * 5})
    for rows in (orders, orders.to_reader(max_chunksize=2)):
        with pytest.raises(tenon.Error, match=r"row 5\b"):
            query.run(rows)


def test_limit_spans_the_chunks_of_one_run():
    query = compile_orders(SQL + " LIMIT 3")
    for _ in range(2):
        assert query.run(ORDERS.to_reader(max_chunksize=2))["id"].to_pylist() == [10, 11, 12]


def test_a_table_or_values_can_drive():
    assert tenon.compile(SQL, {"orders": ORDERS, "users": USERS}).run().to_pydict() == EXPECTED
    assert tenon.compile("FROM (VALUES (1), (2)) t(n)").run().to_pydict() == {"n": [1, 2]}


def test_replace_table_after_schemas_alone():
    query = compile_orders(users=USERS.schema)
    assert "users" in query.explain()
    with pytest.raises(tenon.Error, match="no rows yet"):
        query.run(ORDERS)
    query.replace_table("users", USERS)
    assert query.run(ORDERS).to_pydict() == EXPECTED
    query.replace_table("users", pa.table({"user_id": [9], "name": ["new"]}))
    assert query.run(ORDERS)["name"].to_pylist() == [None, None, None, "new"]


def test_replacing_a_table_inside_a_subquery_rereads_its_partner():
    sql = "SELECT id, team FROM orders JOIN (FROM users JOIN teams USING (name)) USING (user_id)"
    teams = pa.table({"name": ["ada"], "team": ["red"]})
    query = tenon.compile(sql, {"users": USERS, "teams": teams}, {"orders": ORDERS.schema})
    query.replace_table("teams", pa.table({"name": ["ada"], "team": ["blue"]}))
    assert query.run(ORDERS).to_pylist() == [{"id": 12, "team": "blue"}]
    query.replace_table("users", pa.table({"user_id": [9], "name": ["ada"]}))
    assert query.run(ORDERS).to_pylist() == [{"id": 13, "team": "blue"}]


def test_run_rows(query):
    rows = [{"id": 1, "user_id": 1, "other": 0}, {"id": 2}]
    assert query.run_rows(rows) == [{"id": 1, "name": "ada"}, {"id": 2, "name": None}]
    assert query.run_rows([]) == []
    assert compile_orders("SELECT id, id FROM orders").run_rows(rows[:1]) == [{"id": 1, "id_1": 1}]
    for bad in ("one", 1.5, 2**70):
        with pytest.raises(tenon.Error, match='"user_id"'):
            query.run_rows([{"user_id": bad}])


def test_reader_reads_only_as_it_is_read(query):
    given = []

    def endless():
        while True:
            given.append(1)
            yield ORDERS.to_batches()[0]

    reader = query.reader(pa.RecordBatchReader.from_batches(ORDERS.schema, endless()))
    assert not given
    assert reader.read_next_batch().to_pydict() == EXPECTED
    assert len(given) == 1


def test_queries_chain_through_readers(query):
    names = tenon.compile("SELECT upper(name) FROM s WHERE id = 12", streams={"s": query.schema})
    assert names.run(query.reader(ORDERS)).column(0).to_pylist() == ["ADA"]


def test_a_failing_input_is_an_error_and_not_an_end(query):
    def failing():
        yield ORDERS.to_batches()[0]
        raise OSError("the disk is gone")

    with pytest.raises(tenon.Error, match="the disk is gone"):
        query.run(pa.RecordBatchReader.from_batches(ORDERS.schema, failing()))


@pytest.mark.parametrize(
    "sql, kind",
    [
        ("SELEKT", "syntax"),
        ("SELECT nme FROM users", "binder"),
        ("SELECT histogram(name) FROM users", "unsupported"),
        ("FROM 'absent.csv'", "io"),
        ("SELECT name::INT FROM users", "trap"),
    ],
)
def test_errors_have_their_kind_and_can_be_pickled(sql, kind):
    with pytest.raises(tenon.Error, match=rf"^error\[{kind}\]: ") as raised:
        compile_orders(sql).run()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (copy.kind, str(copy)) == (kind, str(raised.value))


def test_wrong_arguments(query):
    with pytest.raises(TypeError, match="__arrow_c_stream__"):
        query.run([{"id": 1}])
    with pytest.raises(TypeError, match="__arrow_c_schema__"):
        tenon.compile(SQL, streams={"orders": 3})
    with pytest.raises(tenon.Error, match="threads"):
        compile_orders(threads=0)
    with pytest.raises(tenon.Error, match="given twice"):
        tenon.compile(SQL, {"users": USERS}, {"USERS": USERS.schema})


def test_each_batch_is_read_by_its_own_schema():
    query = tenon.compile("CREATE STREAM f (a BIGINT, b BIGINT); SELECT a - b AS x FROM f")
    five, two = pa.array([5]), pa.array([2])
    batches = [
        (pa.record_batch({"a": five, "b": two}), 3),
        (pa.record_batch({"b": five, "a": two}), -3),
        (pa.record_batch({"b": five, "a": pa.array([-1], pa.int8())}), -6),
    ]
    for batch, difference in batches + batches[::-1]:
        assert query.run(batch).to_pylist() == [{"x": difference}]
