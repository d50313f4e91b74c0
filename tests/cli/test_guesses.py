"""A guess keeps the text or is reported, and the cure that a message names works."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def query(options="", columns="", path="t.csv"):
    options = f", {options}" if options else ""
    return "-c", f"CREATE STREAM t {columns} WITH (path = '{path}'{options}); SELECT * FROM t"


@pytest.mark.parametrize(
    "text",
    [
        "id,country,sex\n1,NO,F\n2,NO,F\n",
        "id,size\n1,T\n2,T\n",
        "id,n\n1234567890123456789,1\n1234567890123456788,2\nNaN,3\n",
        "id,n\n9007199254740993,1\n0.5,2\n",
        'id,tags,price\n1,"1,2",9.99\n2,7,5.5\n3,"10,20",1.5\n',
    ],
)
def test_codes_keep_their_text(tenon, text):
    tenon.write("t.csv", text)
    assert tenon.quiet_rows(*query()) == text.splitlines()[1:]


def test_words_for_both_values_are_boolean(tenon):
    tenon.write("t.csv", "a,b\nyes,true\nNO,true\n")
    assert tenon.quiet_rows(*query()) == ["true,true", "false,true"]


# The file, its declared columns, the cure, and the rows that it gives.
REFUSED = [
    ("id;lat;kg\n1;52.5201;1,250\n", "", "decimal = ','", ["1,52.5201,1.25"]),
    ("id\tqty\n1\t1.000\n2\t999\n", "(id INT, qty INT)", "decimal = ','", ["1,1000", "2,999"]),
    ("1\t5\n2\t\\N\n", "(id INT, n INT)", r"null = '\N'", ["1,5", "2,"]),
    ('id,n\n1,"a \\"b\\", c"\n2,b\n', "", r"escape = '\'", ['1,"a ""b"", c"', "2,b"]),
    ("# export\n# by me\na;b\n# note\n1;3\n6;7\n# end\n", "", "comment = '#'", ["1,3", "6,7"]),
    ("```csv\na,b,c\n1,2,3\n```\n", "", "comment = '`'", ["1,2,3"]),
    ('{"a":"n/a"}\n{"a":1}\n', "(a INT)", "null = 'n/a'", ["", "1"]),
    ("k,a,b\n1,x\n2,y,z\n3,y,z\n", "", "null_padding = true", ["1,x,", "2,y,z", "3,y,z"]),
    ("id,b\n1,\\x6869\n", "(id INT, b BLOB)", "blob_format = 'hex'", ["1,hi"]),
    ("id,d\n1,31/01/26\n", "", "date_format = '%d/%m/%y'", ["1,2026-01-31"]),
    (b'{"n":"M\xfcller"}\n', "", "encoding = 'windows-1252'", ["Müller"]),
]


@pytest.mark.parametrize(("text", "columns", "cure", "rows"), REFUSED)
def test_a_refusal_names_a_cure_that_works(tenon, text, columns, cure, rows):
    tenon.write("t.txt", text)
    assert f"WITH ({cure})" in tenon.fails("input", "run", *query("", columns, "t.txt"))
    assert tenon.quiet_rows(*query(cure, columns, "t.txt")) == rows


WARNED = [
    ("country,2023,2024\nDE,5.5,6.1\n", "header = true", ["DE,5.5,6.1"]),
    ("alice,\nbob,3\n", "header = false", ["alice,", "bob,3"]),
    ("alice,n/a\nbob,3\n", "header = false", ["alice,n/a", "bob,3"]),
    ("id,n\n1,\\N\n2,5\n", r"null = '\N'", ["1,", "2,5"]),
    ("a,b\n1,2\n,\n", "keep_empty_rows = true", ["1,2", ","]),
    ("id,sku\n1,12E3\n", "types = {'sku': 'VARCHAR'}", ["1,12E3"]),
    ("id,x\n1,1234567890123456.78\n", "types = {'x': 'VARCHAR'}", ["1,1234567890123456.78"]),
    ("a;kg\n2,5;1,250\n", "decimal = ','", ["2.5,1.25"]),
    (b"id,n\n1,M\xfcller\n", "encoding = 'windows-1252'", ["1,Müller"]),
]


@pytest.mark.parametrize(("text", "cure", "rows"), WARNED)
def test_a_warning_names_a_cure_that_works(tenon, text, cure, rows):
    tenon.write("t.csv", text)
    tenon.warns(cure, *query())
    assert tenon.quiet_rows(*query(cure)) == rows


@pytest.mark.parametrize("options", ["", r"null = '\N'"])
def test_a_dump_keeps_a_first_row_that_holds_null(tenon, options):
    tenon.write("t.csv", "1\tAnn\t\\N\n2\tBob\t5\n3\tCy\t6\n")
    assert [row[0] for row in tenon.rows(*query(options))] == ["1", "2", "3"]


@pytest.mark.parametrize("names", [("a.csv", "b.csv"), ("b.csv", "a.csv")])
def test_each_file_has_its_own_spellings(tenon, names):
    tenon.write(names[0], "sku;kg;day\nA;2,5;31/01/2026\nA;1,250;01/02/2026\n")
    tenon.write(names[1], "sku,kg,day\nB,1.250,01/31/2026\nB,0.5,01/02/2026\n")
    assert sorted(tenon.quiet_rows(*query(path="*.csv"))) == [
        "A,1.25,2026-02-01",
        "A,2.5,2026-01-31",
        "B,0.5,2026-01-02",
        "B,1.25,2026-01-31",
    ]


def test_a_key_that_was_guessed_to_be_double_is_warned_of(tenon):
    tenon.write("e.csv", "id,code\n1,250.1\n2,250.10\n")
    tenon.write("l.csv", "code,label\n250.1,short\n250.10,long\n")
    sql = "SELECT id, label FROM read_csv('e.csv'{0}) e JOIN read_csv('l.csv'{0}) l USING (code)"
    cure = "types = {'code': 'VARCHAR'}"
    tenon.warns(cure, "-c", sql.format(""))
    assert tenon.quiet_rows("-c", sql.format(", " + cure)) == ["1,short", "2,long"]


def test_so_is_one_inside_an_expression(tenon):
    tenon.write("l.csv", "code\n250.10\n")
    sql = "SELECT * FROM (VALUES ('250.10')) e(k) JOIN 'l.csv' ON k = code::VARCHAR"
    assert tenon.warns('the key "code"', "-c", sql) == []


@pytest.mark.parametrize(("path", "row"), [("t.csv", "{},text\n"), ("t.ndjson", '{{"n":{}}}\n')])
def test_an_id_after_the_sample_is_not_rounded(tenon, path, row):
    header = "n,s\n" if path == "t.csv" else ""
    usual = row.format(1.5)
    tenon.write(path, header + usual * 150_000 + row.format(2**53 + 1) + usual * 100)
    assert str(2**53 + 1) in tenon.fails("input", "run", *query(path=path))


def test_thousands_between_semicolons_are_warned_of(tenon):
    tenon.write("t.csv", "a;b\n1,250;x\n")
    tenon.warns("decimal = '.'", *query("", "(a INT)"))
    assert tenon.quiet_rows(*query("decimal = '.'", "(a INT)")) == ["1250"]


def test_json_keys_that_differ_in_case_are_two_keys(tenon):
    tenon.write("t.ndjson", '{"e":"trade","E":167}\n{"E":168,"e":"quote"}\n')
    assert tenon.ok("run", *query(path="t.ndjson")).stdout == "e,E_1\ntrade,167\nquote,168\n"
    assert tenon.quiet_rows(*query("", "(E BIGINT)", "t.ndjson")) == ["167", "168"]
    tenon.append("t.ndjson", '{"e":"alone"}\n')
    assert "line 3" in tenon.fails("input", "run", *query("", "(E BIGINT)", "t.ndjson"))


@pytest.mark.parametrize("rows", [20_000, 150_000])
def test_a_late_json_key_is_kept_or_reported(tenon, rows):
    tenon.write("t.ndjson", '{"id":1}\n' * rows + '{"id":2,"coupon":"X"}\n')
    if rows > 20_480:
        assert tenon.warns("sample_size = -1", *query(path="t.ndjson"))[-1] == "2"
    options = "sample_size = -1" if rows > 20_480 else ""
    assert tenon.quiet_rows(*query(options, path="t.ndjson"))[-1] == "2,X"


def test_a_declared_key_that_no_record_has_is_warned_of(tenon):
    tenon.write("t.ndjson", '{"userId":1}\n{"userId":2,"rare":null}\n')
    done = tenon.ok("run", *query("", "(user_id INT, rare INT)", "t.ndjson"))
    assert '"user_id"' in done.stderr and "rare" not in done.stderr


@pytest.mark.parametrize("given", [[], ["--table", "r=empty.csv"]])
def test_a_table_without_data_is_warned_of(tenon, given):
    tenon.write("empty.csv", "")
    sql = "CREATE TABLE r (k INT, v INT); SELECT v FROM (VALUES (1)) e(k) LEFT JOIN r USING (k)"
    assert tenon.warns('the table "r"', "-c", sql, *given) == [""]


@pytest.mark.parametrize("name", ["header.csv", "blank.csv", "null.ndjson", "null.parquet"])
@pytest.mark.parametrize(
    "on", ["e.k = u.k", "e.day < u.k", "e.k = u.k + 1", "u.k = 'x'", "e.k BETWEEN u.k AND u.v"]
)
def test_a_column_without_values_takes_the_type_that_is_needed(tenon, name, on):
    tenon.write("e.csv", "k,day\n7,2026-01-31\n")
    tenon.write("header.csv", "k,v\n")
    tenon.write("blank.csv", "k,v\n,1\n")
    tenon.write("null.ndjson", '{"k":null,"v":null}\n')
    pq.write_table(pa.table({"k": [None], "v": [None]}), tenon / "null.parquet")
    sql = f"SELECT e.k, u.k FROM 'e.csv' e LEFT JOIN '{name}' u ON {on}"
    assert tenon.rows("-c", sql) == ["7,"]


def test_a_dimension_whose_ends_are_all_open_can_be_joined(tenon):
    tenon.write("e.csv", "id,day\n1,2026-01-15\n2,2025-01-01\n")
    tenon.write("s.csv", "since,until,tier\n2026-01-01,,first\n")
    sql = """SELECT id, tier FROM 'e.csv' LEFT JOIN 's.csv'
             ON day >= since AND day < coalesce(until, DATE '9999-12-31')"""
    assert tenon.quiet_rows("-c", sql) == ["1,first", "2,"]
