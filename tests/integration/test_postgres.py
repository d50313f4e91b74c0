"""Tables of a real PostgreSQL: their types, names, rights and snapshots."""

import json
import os
import subprocess

import pytest
from databases import ENRICH, SHOP, Job, lookup
from harness import wait_until
from kafka_broker import free_addresses
from postgres_server import Server

PASSWORD = "loopback-only-password"
KINDS = """
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(7,2);
CREATE DOMAIN dear AS price;
"""
# A type of PostgreSQL, that of tenon, and values: as they are written, and as they are shown.
TYPES = [
    ("boolean", "BOOLEAN", {"t": "true", "f": "false"}),
    ("smallint", "SMALLINT", ["-32768", "32767"]),
    ("integer", "INTEGER", ["-2147483648", "0"]),
    ("bigint", "BIGINT", ["-9223372036854775808", "9223372036854775807"]),
    ("oid", "UINTEGER", ["4294967295"]),
    ("real", "FLOAT", {"-1.1": "-1.1", "NaN": "nan", "-Infinity": "-inf"}),
    ("float8", "DOUBLE", {"0.30000000000000004": "0.30000000000000004", "1e-300": "1e-300"}),
    ("numeric(9,2)", "DECIMAL(9,2)", ["-1234567.89", "0.00", "0.01", "10000.00"]),
    ("numeric(38,0)", "DECIMAL(38,0)", ["9" * 38, "-1" + "0" * 37]),
    ("numeric(38,37)", "DECIMAL(38,37)", ["-9." + "9" * 37, "0." + "0" * 36 + "1"]),
    ("numeric", "DOUBLE", {"19.990": "19.99", "1e20": "1e+20", "NaN": "nan", "0": "0.0"}),
    ("numeric(39,1)", "DOUBLE", ["1.5"]),
    ("dear", "DECIMAL(7,2)", ["12.50"]),
    ("text", "VARCHAR", ["", "NULL", 'a "b", \\ ü😀\n']),
    ("varchar(3)", "VARCHAR", ["a "]),
    ("char(4)", "VARCHAR", {" DE": " DE", "": ""}),
    ("name", "VARCHAR", ["n"]),
    ("mood", "VARCHAR", ["glad"]),
    ("bytea", "BLOB", {"\\x00ff41": "\\x00\\xFFA", "": ""}),
    ("uuid", "UUID", ["f81d4fae-7dec-11d0-a765-00a0c91e6bf6"]),
    ("json", "JSON", ['{"b": 1,  "a": [null]}']),
    ("jsonb", "JSON", {'{"b":1,"a":"ü"}': '{"a": "ü", "b": 1}', "null": "null"}),
    ("inet", "INET", ["10.1.2.3", "10.1.2.3/8", "2001:db8::1", "::ffff:1.2.3.4"]),
    ("cidr", "INET", {"10.0.0.0/8": "10.0.0.0/8", "1.2.3.4/32": "1.2.3.4"}),
    ("date", "DATE", ["1969-12-31", "5874897-12-31", "infinity", "-infinity"]),
    ("date", "DATE", {"0044-03-15 BC": "0044-03-15 (BC)"}),
    ("time", "TIME", ["00:00:00", "23:59:59.999999", "24:00:00"]),
    ("timestamp", "TIMESTAMP", ["1999-12-31 23:59:59.999999", "infinity", "-infinity"]),
    (
        "timestamptz",
        "TIMESTAMP WITH TIME ZONE",
        {
            "2026-01-01 05:30+05:30": "2026-01-01 00:00:00+00",
            "0044-03-15 12:00+00 BC": "0044-03-15 (BC) 12:00:00+00",
            "-infinity": "-infinity",
        },
    ),
    (
        "interval",
        "INTERVAL",
        {
            "14 months -3 days 100:05:06.5": "1 year 2 months -3 days 100:05:06.5",
            "-13 months 1 day -0.000001 seconds": "-1 year -1 month 1 day -00:00:00.000001",
            "0": "00:00:00",
        },
    ),
    ("int[]", "INTEGER[]", {"{1,NULL}": "[1, NULL]", "{}": "[]", "[0:0]={7}": "[7]"}),
    ("text[]", "VARCHAR[]", {'{a,"NULL",NULL,"b\\"}",""}': "[a, 'NULL', NULL, 'b\"}', '']"}),
    ("price[]", "DECIMAL(7,2)[]", {"{1.5}": "[1.50]"}),
    ("numeric(4,1)[]", "DECIMAL(4,1)[]", {"{2}": "[2.0]"}),
    ("bytea[]", "BLOB[]", {'{"\\\\x41"}': "[A]"}),
    ("mood[]", "VARCHAR[]", {"{sad}": "[sad]"}),
    ("pair", "VARCHAR", ["(1,x)", "(,)"]),
    ("int4range", "VARCHAR", ["[1,5)"]),
    ("timetz", "VARCHAR", ["12:00:00+02"]),
    ("box[]", "VARCHAR", ["{(1,1),(0,0);(2,2),(0,0)}"]),
    ("bit(3)", "VARCHAR", ["101"]),
]


def test_a_snapshot_and_a_change_give_the_same_value_of_each_type(tenon, db):
    columns = ", ".join(f"c{index} {own}" for index, (own, _, _) in enumerate(TYPES))
    inserts, expected = "", []
    for index, (_, _, values) in enumerate(TYPES):
        for written in values:
            inserts += f"INSERT INTO t (c{index}) VALUES ($${written}$$);"
            expected.append({f"c{index}": values[written] if isinstance(values, dict) else written})
    db.sql(f"{KINDS} CREATE TABLE t ({columns}); CREATE PUBLICATION tenon FOR TABLE t; {inserts}")
    # What the server prints must not depend on these.
    for setting in "DateStyle = German", "IntervalStyle = iso_8601", "bytea_output = escape":
        db.sql(f"ALTER DATABASE {db.name} SET {setting}")
    db.sql(f"ALTER DATABASE {db.name} SET TimeZone = 'Asia/Tokyo'")

    plan = tenon.ok("explain", "-c", db.table("t") + "SELECT * FROM t").stdout
    for index, (_, mapped, _) in enumerate(TYPES):
        assert f"t.c{index}  [{mapped}]" in plan

    texts = ", ".join(f"c{index}::VARCHAR AS c{index}" for index in range(len(TYPES)))
    job = Job(tenon, f"{db.stream('t')} SELECT {texts} FROM t", "--format", "ndjson")
    job.has_header = True
    for _ in "snapshot", "changes":
        rows = map(json.loads, job.rows(len(expected)))
        assert [{k: v for k, v in row.items() if v is not None} for row in rows] == expected
        db.sql(inserts)


@pytest.mark.parametrize(
    "own, fits, too_much, cure",
    [
        ("numeric", "0.1234567890123456", "0.12345678901234567891", "DECIMAL(38,10)"),
        ("numeric(5,2)", "1.00", "NaN", "VARCHAR"),
        ("timestamp", "294247-01-10 04:00:54.775806", "294247-01-10 04:00:54.775807", "VARCHAR"),
        ("interval", "1 day", "infinity", "VARCHAR"),
        ("int[]", "{1}", "{{1},{2}}", "VARCHAR"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_by_name(tenon, db, own, fits, too_much, cure):
    insert = f"INSERT INTO t VALUES (1, '{fits}'), (2, '{too_much}'), (3, '{fits}')"
    db.sql(f"CREATE TABLE t (n int, v {own}); CREATE PUBLICATION tenon FOR TABLE t; {insert}")
    error = tenon.fails("input", "run", "-c", db.table("t") + "SELECT * FROM t")
    assert 'public.t, row 2: column "v"' in error and f"types = {{'v': '{cure}'}}" in error
    as_text = db.table("t", options="types = {'v': 'VARCHAR'}") + "SELECT v FROM t WHERE n = 2"
    assert [row.strip('"') for row in tenon.quiet_rows("-c", as_text)] == [too_much]

    job = Job(tenon, db.stream("t") + "SELECT n FROM t WHERE v IS NOT NULL", "--rejects", "bad")
    assert job.rows(2) == ["1", "3"]
    db.sql(insert)
    assert job.rows(2) == ["1", "3"]
    job.stop()
    assert "change 2 of the commit at" in tenon.read("bad") and len(tenon.json_lines("bad")) == 2


def test_declared_columns_are_found_by_name_and_cast(tenon, db):
    db.sql("""CREATE TABLE t (a int, "B" numeric, c text, d int[], e point, f bool);
              INSERT INTO t VALUES (-7, 1.255, '2026-01-02', '{{1},{2}}', '(1,2)', true)""")
    columns = "(c DATE, b DECIMAL(9,2), a BIGINT, d INTEGER[][], f VARCHAR)"
    sql = db.table("t", columns=columns) + "SELECT * FROM t"
    assert tenon.quiet_rows("-c", sql) == ['2026-01-02,1.26,-7,"[[1], [2]]",t']

    def select(columns):
        return "run", "-c", db.table("t", columns=columns) + "SELECT * FROM t"

    assert 'public.t has no column "g"' in tenon.fails("input", *select("(g INTEGER)"))
    assert "'-7' does not fit the type UINTEGER" in tenon.fails("input", *select("(a UINTEGER)"))
    assert "read it as VARCHAR" in tenon.fails("unsupported", *select("(e STRUCT(x INTEGER))"))


def test_a_table_is_read_each_time_though_there_is_a_cache(tenon, db):
    db.sql("CREATE TABLE plans (id int PRIMARY KEY, name text); INSERT INTO plans VALUES (1, '')")
    tenon.write("o.csv", "id\n1\n")
    sql = db.table("plans") + "SELECT name FROM 'o.csv' JOIN plans USING (id)"
    for name in "old", "new":
        db.sql(f"UPDATE plans SET name = '{name}'")
        assert tenon.warns('"plans" is not cached', "-c", sql, "--cache", "cache") == [name]
    assert not (tenon / "cache").exists()


def test_a_file_is_joined_with_a_table_and_with_a_query(tenon, db):
    db.sql("""CREATE TABLE plans (id int PRIMARY KEY, name text);
              INSERT INTO plans SELECT n, 'plan ' || n FROM generate_series(1, 40000) n""")
    tenon.write("o.csv", "id\n40000\n0\n1\n")
    join = "SELECT p.name FROM 'o.csv' o JOIN plans p USING (id)"
    assert tenon.quiet_rows("-c", db.table("plans") + join) == ["plan 40000", "plan 1"]
    assert (
        "the keys cover the primary key"
        in tenon.ok("explain", "-c", db.table("plans") + join).stdout
    )
    assert tenon.quiet_rows("-c", db.table("plans") + "SELECT count(*) FROM plans") == ["40000"]
    query = "query = 'SELECT id, upper(name) AS name, id FROM plans WHERE id < 9 -- few\n;'"
    assert tenon.quiet_rows("-c", db.table("plans", options=query) + join) == ["PLAN 1"]
    history = db.stream("plans") + join.replace("plans p", "table(plans) p")
    for _ in "first", "resumed":
        tenon.ok("run", "-c", history, "--checkpoint", "state", "-o", "out.csv")
        assert tenon.read("out.csv") == "name\nplan 40000\nplan 1\n"
    assert db.slots() == []

    tenon.write("plans.csv", "id,name\n1,from a file\n")
    stand_in = "--table", "plans=plans.csv"
    assert tenon.quiet_rows("-c", db.table("plans") + join, *stand_in) == ["from a file"]
    saved = "-c", db.table("plans") + "SELECT * FROM plans", "--checkpoint", "other"
    assert "cannot be resumed" in tenon.fails("usage", "run", *saved)


def test_a_table_has_the_rows_and_columns_that_a_select_of_it_has(tenon, db):
    db.sql("""CREATE TABLE parent AS SELECT 1 AS v; CREATE TABLE heir () INHERITS (parent);
              INSERT INTO heir VALUES (2); CREATE VIEW seen AS SELECT v + 1 AS v FROM parent;
              CREATE TABLE made (n int, v int GENERATED ALWAYS AS (n * 2) STORED);
              INSERT INTO made VALUES (4)""")
    for name, rows in ("parent", ["1", "2"]), ("seen", ["2", "3"]), ("made", ["8"]):
        assert tenon.quiet_rows("-c", f"{db.table(name)} SELECT v FROM {name}") == rows


def test_names_stay_names(tenon, db):
    table = '"My ""s"."a; DROP TABLE b; --"'
    db.sql(f"""CREATE SCHEMA "My ""s"; CREATE TABLE b (); CREATE TABLE "Up" AS SELECT 5 AS v;
               CREATE TABLE {table} ("x"" y" int, "V" int, v int);
               INSERT INTO {table} VALUES (1, 2, 3);
               CREATE PUBLICATION "it's, ""x\\" FOR TABLE {table}""")
    assert tenon.quiet_rows("-c", db.table("t", table=table) + "SELECT * FROM t") == ["1,2,3"]
    assert tenon.quiet_rows("-c", db.table("t", table="public.Up") + "SELECT v FROM t") == ["5"]
    stream = db.stream("t", table=table, options="publication = 'it''s, \"x\\'")
    job = Job(tenon, stream + "SELECT * FROM t")
    assert job.rows(1) == ["1,2,3"]
    db.sql(f"INSERT INTO {table} VALUES (4, 5, 6)")
    assert job.rows(1) == ["4,5,6"]

    tenon.fails("io", "run", "-c", db.table("t", table="b; DROP TABLE b") + "SELECT 1 FROM t")
    for query, kind in ("SELECT 1; DROP TABLE b", "io"), ("DROP TABLE b", "usage"):
        tenon.fails(kind, "run", "-c", db.table("t", options=f"query = '{query}'") + "FROM t")
    assert db.sql("SELECT count(*) FROM b") == ["0"]


def is_waiting_for_lock(db):
    return db.sql("SELECT pid FROM pg_locks WHERE NOT granted")


def test_tables_share_a_snapshot(tenon, db):
    db.sql("CREATE TABLE a AS SELECT 1 AS v; CREATE TABLE b AS SELECT 1 AS v")
    commit = db.begin("UPDATE a SET v = 2; LOCK b; UPDATE b SET v = 2")
    columns = "(v INTEGER)"
    job = Job(tenon, db.table("a", columns=columns) + db.table("b", columns=columns) + "FROM a, b")
    wait_until(lambda: is_waiting_for_lock(db))
    commit()
    assert job.rows(1) == ["1,1"]


@pytest.mark.parametrize("options", ["", "query = 'SELECT * FROM t'"])
def test_a_table_that_is_filled_anew_meanwhile_is_not_seen_empty(tenon, db, options):
    db.sql("CREATE TABLE t AS SELECT 1 AS v")
    commit = db.begin("TRUNCATE t; INSERT INTO t VALUES (2)")
    job = Job(tenon, db.table("t", columns="(v INTEGER)", options=options) + "FROM t")
    wait_until(lambda: is_waiting_for_lock(db))
    commit()
    assert job.rows(1) == ["2"]


def test_a_copy_that_is_cut_short_is_an_error(tenon, db):
    query = "query = 'SELECT 1 / (50000 - n) AS v FROM generate_series(1, 50000) n'"
    sql = db.table("t", options=query) + "FROM t"
    assert "division by zero" in tenon.fails("io", "run", "-c", sql, "-o", "out.csv")
    assert tenon.names() == []


def test_each_hint_cures_its_error(tenon, db):
    role = f"reader_{db.name}"
    db.sql(f"""CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'; CREATE SCHEMA s;
               CREATE UNLOGGED TABLE s.users (id int PRIMARY KEY, name text);
               CREATE TABLE s.orders (id int, user_id int) PARTITION BY HASH (id);
               CREATE TABLE s.part PARTITION OF s.orders FOR VALUES WITH (MODULUS 1, REMAINDER 0);
               ALTER TABLE s.users ENABLE ROW LEVEL SECURITY;
               INSERT INTO s.users VALUES (1, 'ann'); INSERT INTO s.orders VALUES (7, 1)""")
    db.url = db.server.url(db.name, f"{role}:{PASSWORD}")
    sql = db.stream("users", table="s.users") + db.stream("orders", table="s.orders") + ENRICH
    cures = []
    while (done := tenon.call("run", "-c", sql + " LIMIT 1")).returncode != 0:
        assert done.stderr.startswith("error[io]") and "help: " in done.stderr, done.stderr
        cure = done.stderr.split("help: ")[1].strip()
        assert cure not in cures
        cures.append(cure)
        db.sql(cure)
    assert done.stdout == "id,name\n7,ann\n"
    assert cures == [
        f'GRANT USAGE ON SCHEMA s TO "{role}";',
        f'ALTER ROLE "{role}" REPLICATION;',
        'CREATE PUBLICATION "tenon" FOR TABLE s.orders WITH (publish_via_partition_root = true);',
        f'GRANT SELECT ON s.orders TO "{role}";',
        "ALTER TABLE s.users SET LOGGED;",
        f'ALTER ROLE "{role}" BYPASSRLS;',
        'ALTER PUBLICATION "tenon" ADD TABLE s.users;',
        f'GRANT SELECT ON s.users TO "{role}";',
    ]


@pytest.mark.parametrize(
    "change, kind, words",
    [
        ("ALTER PUBLICATION tenon SET (publish = 'insert')", "io", "SET (publish = 'insert, upd"),
        (
            "ALTER PUBLICATION tenon SET TABLE orders, users (id)",
            "io",
            'not send the column "name"',
        ),
        ("CREATE TABLE heir () INHERITS (users)", "unsupported", "other tables inherit"),
        ("DROP TABLE users; CREATE VIEW users AS SELECT 1 id, '' AS name", "unsupported", "plain"),
        ("DROP TABLE users", "io", "has no table 'users'"),
    ],
)
def test_a_stream_that_would_miss_changes_is_refused(tenon, db, change, kind, words):
    db.sql(SHOP + change)
    users = db.stream("users", columns="(PRIMARY KEY (id))")
    assert words in tenon.fails(kind, "run", "-c", users + db.stream("orders") + ENRICH)
    assert db.slots() == []


def test_only_a_stream_needs_the_logical_wal_level(tenon):
    with Server(wal_level="replica") as server:
        server.sql("CREATE TABLE t AS SELECT 1 AS v")
        sql = f"t WITH (connector = 'postgres', url = '{server.url()}', table = 't'); FROM t"
        assert tenon.quiet_rows("-c", f"CREATE TABLE {sql}") == ["1"]
        error = tenon.fails("io", "run", "-c", f"CREATE STREAM {sql}")
        assert "ALTER SYSTEM SET wal_level = logical;" in error


def test_only_the_columns_that_are_read_need_a_right(tenon, db):
    role = f"narrow_{db.name}"
    db.sql(f"""CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}';
               CREATE TABLE t AS SELECT 1 AS open, 2 AS closed;
               GRANT SELECT (open) ON t TO {role}""")
    db.url = db.server.url(db.name, f"{role}:{PASSWORD}")
    assert tenon.quiet_rows("-c", db.table("t") + "SELECT open FROM t") == ["1"]
    assert "GRANT SELECT" in tenon.fails("io", "run", "-c", db.table("t") + "SELECT closed FROM t")


def test_the_password_is_shown_nowhere(tenon, db):
    role = f"secret_{db.name}"
    db.sql(f"""{SHOP} CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{PASSWORD}';
               INSERT INTO users VALUES (1, 'ann'); INSERT INTO orders VALUES (1, 1)""")
    good = db.url = db.server.url(db.name, f"{role}:{PASSWORD}")
    sql = db.shop() + " LIMIT 1"
    shown = tenon.fails("binder", "run", "-c", db.shop("SELECT nothing FROM users"))
    for arguments in (
        ["explain"],
        ["explain", "--format", "json"],
        ["run", "--record", "events"],
    ):
        done = tenon.ok(*arguments, "-c", sql)
        shown += done.stdout + done.stderr
    job = Job(tenon, db.shop(), "--checkpoint", "state")
    wait_until((tenon / "state/checkpoint").exists)
    job.stop()
    shown += job.stderr()
    shown += tenon.read("events") + (tenon / "state/checkpoint").read_bytes().decode("latin-1")

    for url, kind, words in [
        (good.replace(PASSWORD, PASSWORD + "x"), "io", "password authentication failed"),
        (good.replace(f":{PASSWORD}", ""), "io", "no password supplied"),
        (good.replace(f"127.0.0.1:{db.server.port}", free_addresses(1)[0]), "io", "refused"),
        (good.replace(PASSWORD, f"x@{PASSWORD}"), "usage", "%40"),
        (good.replace(PASSWORD, f"{PASSWORD}/x"), "usage", "%2F"),
        (good.replace(PASSWORD, f"{PASSWORD}%zz"), "usage", "%25"),
        (good.replace("postgresql", "mysql"), "usage", "no connection string"),
    ]:
        db.url = url
        error = tenon.fails(kind, "run", "-c", db.shop())
        assert words in error
        shown += error
    assert PASSWORD not in shown

    db.url = "${PG}"
    assert "PG, which is not set" in tenon.fails("usage", "run", "-c", db.shop())
    assert tenon.rows("-c", db.shop() + " LIMIT 1", env={**os.environ, "PG": good}) == ["1,ann"]


def test_a_table_is_reloaded_even_while_it_never_stops_changing(tenon, db):
    db.sql("CREATE TABLE users (id int PRIMARY KEY, name text); INSERT INTO users VALUES (1, 'a')")
    job = Job(tenon, lookup(db.table("users", options="reload = 10ms")))
    assert job.ask(1) == ["a"]
    db.sql("UPDATE users SET name = 'b'")
    wait_until(lambda: job.ask(1) == ["b"])

    churn = """DO $$ BEGIN FOR n IN 2..1000000 LOOP
        INSERT INTO users VALUES (n, 'new'); COMMIT; PERFORM pg_sleep(0.001); END LOOP; END $$"""
    db.sessions.append(subprocess.Popen([*db.server.psql(db.name), "-c", churn]))
    wait_until(lambda: job.ask(200) == ["new"])
    db.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query ~ '^DO '")
    assert job.stderr() == ""
