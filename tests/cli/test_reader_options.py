"""DuckDB's table functions and their options, beside DuckDB."""

import duckdb
import pytest

CASES = {
    "escape": ('id,n\n1,"say \\"hi\\", ok"\n2,"a\\\\"\n', r"escape = '\'"),
    "comment": ("# export\na;b\n# note\n1;3\n6;7# why\n# end\n", "comment = '#', delim = ';'"),
    "comment after spaces": ("a,b\n1,a # x\n2,b\n", "comment = '#'"),
    "no change": ("a,b\n1,2\n", r"new_line = '\n', ignore_errors = false, max_line_size = 1000"),
    "quoted comment": ('a,b\n1,"#x"\n', "comment = '#'"),
    "null_padding": ("k,a,b\n1,x\n2,y,z\n3\n", "null_padding = true"),
    "all_varchar": ("v,amount,flag\n1.10,1234567890123456.78,yes\n", "all_varchar = true"),
    "columns": ("1,2.5\n3,4\n", "columns = {'a': 'INTEGER', 'b': 'DECIMAL(4,1)'}"),
    "columns and header": ("x,y\n1,2\n", "columns = {a: 'TINYINT', b: 'TEXT'}, header = true"),
    "types by name": ("id,code\n1,250.10\n", "types = {'code': 'VARCHAR'}"),
    "types by place": ("id,code\n1,250.10\n", "dtypes = ['SMALLINT', 'VARCHAR']"),
    "names": ("1,a\n2,b\n", "names = ['id', 'v']"),
    "nullstr": ("a,b\nNA,x\n2,-\n", "nullstr = ['NA', '-']"),
    "skip": ("title\na|b\n1|2\n", "skip = 1, sep = '|', header = true"),
    "quote": ("a,b\n1,'x,y'\n", "quote = ''" + "''"),
    "dateformat": ("d,n\n01/02/2026,1\n", "dateformat = '%d/%m/%Y'"),
    "decimal_separator": ("a;b\n1,250;2\n", "decimal_separator = ',', delim = ';'"),
    "sample_size": ("n\n" + "1\n" * 700_000 + "x\n", "sample_size = -1"),
}


def assert_as_duckdb(tenon, sql):
    tenon.quiet_rows("-c", sql, "-o", "out.parquet")
    ours, theirs = duckdb.sql(f"FROM '{tenon / 'out.parquet'}'"), duckdb.sql(sql)
    assert (ours.columns, ours.types) == (theirs.columns, theirs.types)
    assert ours.fetchall() == theirs.fetchall()


@pytest.mark.parametrize("case", CASES)
def test_an_option_means_what_it_does_to_duckdb_in_either_place(tenon, case):
    text, options = CASES[case]
    sql = f"SELECT * FROM read_csv('{tenon.write('t.csv', text)}', {options})"
    assert_as_duckdb(tenon, sql)
    declared = f"CREATE STREAM t WITH (path = 't.csv', {options}); SELECT * FROM t"
    assert tenon.quiet_rows("-c", declared) == tenon.quiet_rows("-c", sql)


@pytest.mark.parametrize(
    "options", ["format = 'newline_delimited'", "columns = {'b': 'VARCHAR[]', 'a': 'INTEGER'}"]
)
def test_read_json_takes_options(tenon, options):
    path = tenon.write("t.txt", '{"a":1,"b":["x"]}\n{"a":2}\n')
    assert_as_duckdb(tenon, f"SELECT * FROM read_json('{path}', {options})")


def test_a_quoted_nullstr_is_null_to_read_csv(tenon):
    path = tenon.write("t.csv", 'a,b\n1,"NA"\n2,""\n3,x\n')
    assert_as_duckdb(tenon, f"SELECT * FROM read_csv('{path}', nullstr = 'NA')")


@pytest.mark.parametrize("order", ["utf-16le", "utf-16be"])
def test_utf_16_may_have_either_order(tenon, order):
    tenon.write("t.csv", "id,x\n1,é\n".encode(order))
    assert tenon.quiet_rows("-c", "SELECT * FROM read_csv('t.csv', encoding = 'utf-16')") == ["1,é"]


def test_one_file_may_be_read_with_two_sets_of_options(tenon):
    tenon.write("t.csv", "k,v\n1,1.10\n")
    sql = """SELECT a.v, b.v FROM read_csv('t.csv') a
             JOIN read_csv('t.csv', types = {'v': 'VARCHAR'}) b USING (k)"""
    assert tenon.quiet_rows("-c", sql) == ["1.1,1.10"]


@pytest.mark.parametrize(
    ("options", "kind", "part"),
    [
        ("normalize_names = true", "usage", '"normalize_names"'),
        ("delimeter = ';'", "usage", "delimiter"),
        ("ignore_errors = true", "usage", "--rejects"),
        ("types = {'nope': 'INT'}", "usage", '"nope"'),
        ("types = {'k': 'no type at all'}", "binder", "is not a type"),
        ("columns = {'k': 'INT'}", "input", "has 2 fields, but 1 are named"),
        ("header = true, header = false", "binder", "given twice"),
        ("encoding = 'klingon'", "usage", "iconv --list"),
        ("delim = [',', ';']", "usage", "one value"),
    ],
)
def test_a_wrong_option_is_refused_by_name(tenon, options, kind, part):
    tenon.write("t.csv", "k,v\n1,2\n")
    assert part in tenon.fails(kind, "run", "-c", f"SELECT * FROM read_csv('t.csv', {options})")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("windows-1250", "Łódź"),
        ("cp1251", "Москва"),
        ("shift_jis", "東京表"),
        ("gb18030", "北京"),
        ("utf-32le", "Łódź"),
    ],
)
def test_any_encoding_of_the_converter_can_be_named(tenon, encoding, word):
    # Enough that characters are cut between reads.
    tenon.write("t.csv", ("id;city\r\n" + f"1;{word}\r\n" * 60_000).encode(encoding))
    sql = f"SELECT * FROM read_csv('t.csv', encoding = '{encoding}')"
    assert tenon.quiet_rows("-c", sql) == [f"1,{word}"] * 60_000
