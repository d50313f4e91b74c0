"""The options of PostgreSQL, as far as they need no server."""

import pytest

URL = "url = 'postgresql://ann:sesame@127.0.0.1:1/shop'"


def script(kind, options):
    return f"CREATE {kind} t (id INTEGER) WITH (connector = 'postgres', {options}); FROM t"


@pytest.mark.parametrize(
    "kind, options, words",
    [
        ("TABLE", "table = 't'", "t has no url"),
        ("TABLE", URL, "neither a table nor a query"),
        ("TABLE", f"{URL}, table = 't', query = 'SELECT 1'", "both a table and a query"),
        ("TABLE", f"{URL}, tabel = 't'", 'did you mean "table"?'),
        ("TABLE", f"{URL}, table = ''", "option table of t is empty"),
        ("TABLE", f"{URL}, table = ['a', 'b']", "takes no list"),
        ("TABLE", f"{URL}, table = 't', publication = 'p'", "is for streams"),
        ("STREAM", f"{URL}, query = 'SELECT 1'", "is for tables"),
        ("STREAM", f"{URL}, table = 't', changes = 'some'", "takes 'all' or 'inserts'"),
        ("TABLE", "url = 'sesame', table = 't'", "no connection string"),
        ("TABLE", "url = 'postgresql://ann:x@sesame@127.0.0.1:1', table = 't'", "%40"),
        ("TABLE", "url = '${sesame', table = 't'", "without its }"),
    ],
)
def test_a_bad_option_is_named_and_the_password_is_not(tenon, kind, options, words):
    error = tenon.fails("usage", "run", "-c", script(kind, options))
    assert words in error and "sesame" not in error


@pytest.mark.parametrize("kind", ["TABLE", "STREAM"])
def test_declared_columns_are_explained_and_a_file_stands_in(tenon, kind):
    sql = script(kind, f"{URL}, table = 't'")
    plan = tenon.ok("explain", "-c", sql).stdout
    assert "t.id  [INTEGER]" in plan and "sesame" not in plan
    tenon.write("t.csv", "id\n7\n")
    assert tenon.quiet_rows("-c", sql, f"--{kind.lower()}", "t=t.csv") == ["7"]
