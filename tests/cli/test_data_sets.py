"""Folders, globs and partitions."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def select(source, rest=""):
    return "-c", f"SELECT * FROM {source} {rest}"


def write_parquet(tenon, name, **columns):
    (tenon / name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), tenon / name)


@pytest.mark.parametrize(
    ("path", "ids"),
    [
        ("deep/**/*.csv", "123"),
        ("deep/**", "123"),
        ("deep", "123"),
        ("deep/", "123"),
        ("**/y/*.csv", "3"),
        ("deep/**/x/**/*.csv", "23"),
        ("deep/*/*.csv", "2"),
        ("deep/{a,x/b}.csv", "12"),
    ],
)
def test_a_path_finds_files_at_any_depth(tenon, path, ids):
    for number, name in enumerate(["deep/a.csv", "deep/x/b.csv", "deep/x/y/c.csv"], 1):
        tenon.write(name, f"id\n{number}\n")
    (tenon / "deep/x/circle").symlink_to("..")
    if "/*/" in path:
        (tenon / "deep/x/circle").unlink()
    assert tenon.quiet_rows(*select(f"'{path}'")) == list(ids)


def test_a_list_of_paths_keeps_its_order(tenon):
    tenon.write("a.csv", "id\n1\n")
    tenon.write("b.csv", "id\n2\n")
    assert tenon.quiet_rows(*select("read_csv(['b.csv', 'a.csv'])")) == ["2", "1"]
    assert "c.csv" in tenon.fails("io", "run", *select("read_csv(['a.csv', 'c.csv'])"))


@pytest.mark.parametrize("path", ["out", "out/*", "out/**"])
def test_the_notes_of_spark_are_passed_over(tenon, path):
    write_parquet(tenon, "out/part-0.snappy.parquet", id=[1])
    write_parquet(tenon, "out/_temporary/0/part-1.snappy.parquet", id=[2])
    for name in ["_SUCCESS", ".part-0.snappy.parquet.crc", "part-0.crc", ".DS_Store"]:
        tenon.write(f"out/{name}", "x")
    assert tenon.quiet_rows(*select(f"'{path}'")) == ["1"]


def test_a_folder_of_several_formats_needs_one_named(tenon):
    write_parquet(tenon, "d/a.parquet", id=[1])
    tenon.write("d/b.csv", "id\n2\n")
    assert "name the format" in tenon.fails("input", "run", *select("'d'"))
    assert tenon.warns("d/a.parquet is passed over", *select("read_csv('d')")) == ["2"]


def test_a_table_with_a_log_is_not_read_as_a_folder(tenon):
    write_parquet(tenon, "d/old.parquet", id=[1])
    tenon.write("d/_delta_log/0.json", "{}")
    assert "_delta_log" in tenon.fails("unsupported", "run", *select("'d'"))


@pytest.mark.parametrize("path", ["d", "d/*.csv", "d/**/*.csv"])
def test_an_entry_that_cannot_be_read_is_an_error(tenon, path):
    tenon.write("d/a.csv", "id\n1\n")
    (tenon / "d/b.csv").symlink_to("unmounted")
    assert "d/b.csv" in tenon.fails("io", "run", *select(f"'{path}'"))


@pytest.mark.parametrize(
    "folders",
    [
        ["country=DE", "country=FR"],
        ["year=2026/month=01", "year=2025/month=12"],
        ["day=2026-01-31", "day=2026-02-01"],
        ["city=New%20York", "city=a%2Fb"],
        ["n=1", "n=x"],
        ["n=-5", "n=7"],
        ["n=1.5", "n=2"],
        ["z=1/a=2", "z=3/a=4"],
        ["id=8", "id=9"],
    ],
)
def test_partitions_are_read_as_duckdb_reads_them(tenon, folders):
    for number, folder in enumerate(folders):
        write_parquet(tenon, f"sales/{folder}/part.parquet", id=[number], v=["x"])
    sql = f"SELECT * FROM read_parquet('{tenon / 'sales'}/**/*.parquet', filename = true)"
    tenon.ok("run", "-c", sql, "-o", "out.parquet")
    ours, theirs = duckdb.sql(f"FROM '{tenon / 'out.parquet'}'"), duckdb.sql(sql)
    assert (ours.columns, ours.types) == (theirs.columns, theirs.types)
    assert ours.fetchall() == theirs.fetchall()


@pytest.mark.parametrize("null", ["NULL", "__HIVE_DEFAULT_PARTITION__"])
def test_a_null_partition_leaves_the_type_of_the_others(tenon, null):
    for day in ["2026-01-31", null]:
        tenon.write(f"e/day={day}/a.csv", "id\n1\n")
    assert tenon.quiet_rows("-c", "SELECT day + 1 FROM 'e'") == ["2026-02-01", ""]


def test_a_declared_column_comes_from_its_folder(tenon):
    tenon.write("e/day=2026-01-31/a.ndjson", '{"id":1}\n')
    sql = "CREATE STREAM e (day DATE, id INT); SELECT day + 1, id FROM e"
    assert tenon.quiet_rows("-c", sql, "--stream", "e=e") == ["2026-02-01,1"]


@pytest.mark.parametrize("extension", ["csv", "ndjson", "parquet"])
def test_a_folder_does_not_replace_a_file_s_own_values_in_silence(tenon, extension):
    def write(values):
        sql = f"SELECT * FROM (VALUES {values}) t(run)"
        tenon.ok("run", "-c", sql, "-o", f"run=5/a.{extension}")

    (tenon / "run=5").mkdir()
    write("(5), (5)")
    assert tenon.quiet_rows(*select("'run=5'")) == ["5", "5"]
    write("(5), (6)")
    assert tenon.warns("hive_partitioning = false", *select("'run=5'")) == ["5", "5"]
    declared = "CREATE TABLE t (run INT) WITH (path = 'run=5'); SELECT * FROM t"
    assert tenon.quiet_rows("-c", declared) == ["5", "6"]


def test_partitions_can_be_typed_or_turned_off(tenon):
    tenon.write("e/n=7/a.csv", "id\n1\n")
    typed = "SELECT n || 'x' FROM read_csv('e', hive_types = {'n': 'VARCHAR'})"
    assert tenon.quiet_rows("-c", typed) == ["7x"]
    assert tenon.quiet_rows(*select("read_csv('e', hive_partitioning = false)")) == ["1"]


def test_folders_that_disagree_on_their_partitions_are_reported(tenon):
    tenon.write("e/n=7/a.csv", "id\n1\n")
    tenon.write("e/z.csv", "id\n2\n")
    assert tenon.warns("hive_partitioning = false", *select("'e'")) == ["1", "2"]
    tenon.fails("input", "run", *select("read_csv('e', hive_partitioning = true)"))


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT id FROM 's' WHERE n = 1", ["1"]),
        ("SELECT id FROM 's' WHERE n IN (1, 3) AND id > 1", ["3"]),
        ("SELECT s.id FROM (VALUES (1), (2)) v(id) JOIN 's' s ON s.id = v.id AND n <> 2", ["1"]),
        ("SELECT id FROM 's' WHERE n > 5", []),
    ],
)
def test_a_filter_on_a_partition_skips_files(tenon, sql, rows):
    write_parquet(tenon, "s/n=1/a.parquet", id=[1])
    tenon.write("s/n=2/a.parquet", "damaged")
    write_parquet(tenon, "s/n=3/a.parquet", id=[3])
    assert tenon.quiet_rows("-c", sql) == rows
    tenon.fails("input", "run", "-c", "SELECT id FROM 's' WHERE n = 1 OR id = 3")


@pytest.fixture(params=["csv", "parquet", "arrow"])
def uneven(tenon, request):
    tenon.ok("run", "-c", "SELECT 1 AS id, 'a' AS k", "-o", f"d1.{request.param}")
    tenon.ok("run", "-c", "SELECT 'X' AS coupon, 'b' AS K, 2 AS id", "-o", f"d2.{request.param}")
    return f"CREATE STREAM d WITH (path = 'd*.{request.param}'{{}}); SELECT * FROM d"


def test_a_column_of_later_files_is_reported_or_kept(tenon, uneven):
    assert tenon.warns("union_by_name = true", "-c", uneven.format("")) == ["1,a", "2,b"]
    assert tenon.quiet_rows("-c", uneven.format(", union_by_name = true")) == ["1,a,", "2,b,X"]


def test_union_by_name_widens_types(tenon):
    write_parquet(tenon, "d1.parquet", n=pa.array([1], pa.int8()))
    write_parquet(tenon, "d2.parquet", n=[2**40])
    source = "read_parquet('d*.parquet', union_by_name = true)"
    assert tenon.quiet_rows(*select(source)) == ["1", str(2**40)]


def test_a_field_of_later_files_is_reported(tenon):
    write_parquet(tenon, "d1.parquet", s=[[{"a": 1}]])
    write_parquet(tenon, "d2.parquet", s=[[{"a": 1, "b": 2}]])
    assert len(tenon.warns('the field "s.b"', *select("'d*.parquet'"))) == 2


def test_a_file_that_lacks_a_column_names_the_cure(tenon):
    tenon.write("d1.csv", "id,k\n1,a\n")
    tenon.write("d2.csv", "id,other\n2,b\n")
    assert "union_by_name" in tenon.fails("input", "run", *select("'d*.csv'"))


@pytest.mark.parametrize("threads", ["1", "2"])
def test_each_row_has_the_name_of_its_file(tenon, threads):
    for number in range(50):
        tenon.write(f"d/{number:02}.csv", f"id\n{number}\n")
    rows = tenon.quiet_rows(*select("read_csv('d', filename = 'source')"), "--threads", threads)
    assert rows == [f"{number},d/{number:02}.csv" for number in range(50)]


def test_output_may_not_go_into_the_folder_that_is_followed(tenon):
    tenon.write("d/a.csv", "id\n1\n")
    job = ["run", "-c", "SELECT * FROM e", "--stream", "e=d", "--follow"]
    tenon.fails("usage", *job, "-o", "d/out.csv")
