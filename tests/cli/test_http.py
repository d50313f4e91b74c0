"""`http://` and `https://` as a filesystem, and what is refused of any URL without a server."""

import base64
import gzip
import io
import signal
import socket
import ssl
import subprocess
import time
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import PATIENCE, wait_until
from test_reload import OFTEN, Lookups
from web_server import WebServer, go_direct

USERS = "id,name\n1,Ann\n2,Bo\n"
ROWS = ["1,Ann", "2,Bo"]
KIB = 1024
SERVERS = {
    "full": {},
    "no ranges": {"has_ranges": False},
    "short ranges": {"longest_range": 50_000},
    "weak etag": {"etag": 'W/"{}"'},
    "only a date": {"etag": None, "modified": lambda body: 1e9 + sum(body[-2:])},
    "only a fresh date": {"etag": None, "modified": lambda body: time.time()},
    "no validator": {"etag": None},
    "nothing at all": {"etag": None, "has_ranges": False, "has_length": False},
}


@pytest.fixture(autouse=True)
def direct(monkeypatch, web):
    # No test here reaches S3, but one that did by mistake must stay on this machine.
    go_direct(monkeypatch, AWS_ENDPOINT_URL=web.url)


@pytest.fixture
def web():
    with WebServer().running() as server:
        yield server


@cache
def numbers(rows, mark=1):
    return ("n,mark\n" + "".join(f"{n},{mark}\n" for n in range(rows))).encode()


@cache
def wide_table():
    random = np.random.default_rng(1)
    columns = {f"c{i}": random.integers(0, 1 << 40, 400_000) for i in range(8)}
    return pa.table({"n": np.arange(400_000), **columns})


def as_parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, use_dictionary=False, **options)
    return sink.getvalue()


def sums(url):
    return "-c", f"SELECT count(*), sum(n), min(mark), max(mark) FROM '{url}'"


def sums_of(rows, mark=1):
    return [f"{rows},{rows * (rows - 1) // 2},{mark},{mark}"]


def declared(url):
    """Reads the file once, since nothing is inferred."""
    table = f"CREATE TABLE t (n BIGINT, mark INT) WITH (path = '{url}')"
    return "-c", f"{table}; SELECT count(*), sum(n), min(mark), max(mark) FROM t"


def test_a_url_stands_wherever_a_path_does(tenon, web):
    url = web.put("/data/users.csv", USERS)
    tenon.write("jobs/job.sql", f"CREATE TABLE u WITH (path = '{url}'); SELECT * FROM u")
    assert tenon.quiet_rows("jobs/job.sql") == ROWS
    assert tenon.quiet_rows("-c", f"SELECT users.id, users.name FROM '{url}?v=1'") == ROWS
    assert tenon.quiet_rows("-c", f"SELECT * FROM read_csv('HTTP://{url[7:]}')") == ROWS
    join = "SELECT s.id, u.name FROM s JOIN u USING (id)"
    assert tenon.quiet_rows("-c", join, "--stream", f"s={url}", "--table", f"u={url}?a=b") == ROWS


def test_a_list_mixes_files_with_urls_that_differ_only_in_their_query(tenon, web):
    tenon.write("own.csv", "id,name\n3,Cy\n")
    pages = [web.put(f"/u.csv?page={n}", f"id,name\n{n},Page\n") for n in (1, 2)]
    sql = f"SELECT id, filename FROM read_csv({[*pages, 'own.csv']}, filename = true)"
    expected = [f"1,{web.url}/u.csv", f"2,{web.url}/u.csv (2)", "3,own.csv"]
    assert tenon.quiet_rows("-c", sql) == expected


def test_folders_in_urls_are_partitions(tenon, web):
    urls = [web.put(f"/day={day}/u.csv", USERS) for day in (1, 2)]
    sql = f"SELECT name, day FROM read_csv({urls}) WHERE day = 2"
    assert tenon.quiet_rows("-c", sql) == ["Ann,2", "Bo,2"]


@pytest.mark.parametrize("kind", SERVERS)
def test_each_format_is_read_from_each_kind_of_server(tenon, web, kind):
    vars(web).update(SERVERS[kind])
    rows = 150_000
    table = pa.table({"n": np.arange(rows), "mark": np.ones(rows, int)})
    arrow = io.BytesIO()
    with pa.ipc.new_file(arrow, table.schema) as writer:
        writer.write(table)
    for name, body in {
        "/n.csv": numbers(rows),
        "/n.csv.gz": gzip.compress(numbers(rows), 1),
        "/n.arrow": arrow.getvalue(),
        "/parquet-without-extension": as_parquet(table),
    }.items():
        assert tenon.quiet_rows(*sums(web.put(name, body))) == sums_of(rows), name
    empty = tenon.quiet_rows(*declared(web.put("/empty.csv", "")))
    assert empty == ["0,,,"]


@pytest.mark.parametrize("has_ranges", [True, False])
def test_files_around_the_sizes_at_which_requests_are_cut(tenon, web, has_ranges):
    web.has_ranges = has_ranges
    for size in [edge + step for edge in (64 * KIB, 512 * KIB) for step in (-1, 0, 1)]:
        url = web.put("/t.csv", "text\n" + "x" * (size - 7) + "y\n")
        sql = f"SELECT length(text), text LIKE '%xy' FROM read_csv('{url}', header = true)"
        assert tenon.rows("-c", sql) == [f"{size - 6},true"]


def test_a_small_file_takes_one_request(tenon, web):
    assert tenon.rows("-c", f"FROM '{web.put('/u.csv', USERS)}'") == ROWS
    assert len(web.requests) == 1


@pytest.mark.parametrize(("kind", "most_requests"), [("full", 8), ("nothing at all", 1)])
def test_text_is_fetched_once_and_in_large_pieces(tenon, web, kind, most_requests):
    vars(web).update(SERVERS[kind])
    body = numbers(2_000_000)
    assert tenon.rows(*declared(web.put("/n.csv", body))) == sums_of(2_000_000)
    assert len(web.requests) <= most_requests
    assert web.sent == len(body)


def test_parquet_costs_a_request_for_each_group_and_only_the_wanted_bytes(tenon, web):
    table = wide_table()
    body = as_parquet(table, row_group_size=100_000, data_page_size=16 * KIB)
    url = web.put("/w.parquet", body)
    total = table["c2"].to_numpy().sum() + table["c3"].to_numpy().sum()
    assert tenon.rows("-c", f"SELECT sum(c2 + c3) FROM '{url}'") == [str(total)]
    # Its start, its end, and the two neighbouring columns of each group.
    assert len(web.requests) == 2 + 4
    assert web.sent < len(body) / 3

    web.requests.clear()
    assert tenon.rows("-c", f"SELECT c0 FROM '{url}' WHERE n = 250000") == [str(table[1][250000])]
    assert len(web.requests) == 2 + 1


def test_small_groups_of_parquet_share_requests(tenon, web):
    table = wide_table().select(["c0"])
    url = web.put("/w.parquet", as_parquet(table, row_group_size=2000))
    assert tenon.rows("-c", f"SELECT sum(c0) FROM '{url}'") == [str(table[0].to_numpy().sum())]
    assert len(web.requests) <= 10


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_group_beyond_the_budget_is_fetched_in_steps(tenon, web, threads):
    table = wide_table()
    body = as_parquet(table, data_page_size=64 * KIB)
    url = web.put("/w.parquet", body)
    sql = f"SELECT sum({' + '.join(table.column_names)}) FROM '{url}'"
    total = [str(sum(int(column.to_numpy().sum()) for column in table.columns))]
    assert tenon.rows("-c", sql, "--threads", "1") == total
    assert len(web.requests) == 2 + 1

    web.requests.clear()
    web.sent = 0
    assert tenon.rows("-c", f"SET memory_limit = '8MB'; {sql}", "--threads", threads) == total
    assert 9 < len(web.requests) < 100
    assert web.sent < 1.1 * len(body)


def test_a_server_may_answer_a_later_range_with_the_whole_file(tenon, web):
    web.intercept = lambda _: setattr(web, "has_ranges", len(web.requests) % 2 == 1)
    assert tenon.rows(*declared(web.put("/n.csv", numbers(500_000)))) == sums_of(500_000)
    assert len(web.requests) > 2


@pytest.mark.parametrize("kind", SERVERS)
def test_a_file_that_changes_is_never_mixed(tenon, web, kind):
    vars(web).update(SERVERS[kind])
    url = web.put("/n.csv", numbers(500_000))
    web.intercept = lambda _: len(web.requests) == 3 and not web.put("/n.csv", numbers(500_000, 2))
    if kind in ("full", "short ranges", "only a date"):
        error = tenon.fails("io", "run", *declared(url), "-o", "out.csv")
        assert f"{url} was replaced or removed while it was being read" in error
        assert tenon.names() == []
    else:
        assert tenon.rows(*declared(url)) == sums_of(500_000)


def test_a_file_that_is_removed_while_it_is_read(tenon, web):
    url = web.put("/n.csv", numbers(500_000))
    web.intercept = lambda _: len(web.requests) == 3 and web.files.clear()
    assert "was replaced or removed" in tenon.fails("io", "run", *declared(url))


def test_redirects_are_followed_but_the_password_stays_with_its_server(tenon, web):
    with WebServer().running() as other:
        target = other.put("/real", numbers(200_000))
        web.intercept = lambda request: request.reply(302, {"Location": target}, b"moved")
        assert tenon.rows(*sums(f"http://me:word@{web.address}/n.csv")) == sums_of(200_000)
    login = "Basic " + base64.b64encode(b"me:word").decode()
    assert {request.headers["Authorization"] for request in web.requests} == {login}
    assert {request.headers["Authorization"] for request in other.requests} == {None}


def test_a_redirect_in_a_circle_or_to_a_local_file_fails(tenon, web):
    web.intercept = lambda request: request.reply(302, {"Location": "/again"})
    assert "redirects" in tenon.fails("io", "run", "-c", f"FROM '{web.url}/u.csv'")
    own = tenon.write("u.csv", USERS)
    web.intercept = lambda request: request.reply(302, {"Location": own.as_uri()})
    assert '"file"' in tenon.fails("io", "run", "-c", f"FROM '{web.url}/u.csv'")


def test_https_needs_a_trusted_certificate_and_is_never_left(tenon, web, monkeypatch):
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{make} {files}".split(), cwd=tenon.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tenon / "cert.pem", tenon / "key.pem")
    secure = WebServer()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    secure.put("/u.csv", USERS)
    query = "-c", f"FROM 'https://{secure.address}/u.csv'"
    with secure.running():
        assert "certificate" in tenon.fails("io", "run", *query)
        monkeypatch.setenv("CURL_CA_BUNDLE", str(tenon / "cert.pem"))
        assert tenon.rows(*query) == ROWS
        plain = web.put("/u.csv", USERS)
        secure.intercept = lambda request: request.reply(302, {"Location": plain})
        assert '"http"' in tenon.fails("io", "run", *query)
    assert web.requests == []


@pytest.mark.parametrize(
    ("status", "reason"),
    [(401, "wants a user and a password"), (403, "access is denied"), (404, "no such file")],
)
def test_a_refusal_is_named_and_not_tried_again(tenon, web, status, reason):
    web.intercept = lambda request: request.reply(status, body=USERS.encode())
    error = tenon.fails("io", "run", "-c", f"FROM '{web.url}/u.csv'")
    assert f"cannot read {web.url}/u.csv: HTTP {status}" in error and reason in error
    assert "tried" not in error


@pytest.mark.parametrize("failures", [2, 3])
def test_retries_have_a_limit(tenon, web, monkeypatch, failures):
    monkeypatch.setenv("TENON_REMOTE_ATTEMPTS", "3")
    query = "-c", f"FROM '{web.put('/u.csv', USERS)}'"
    web.intercept = lambda request: len(web.requests) <= failures and request.reply(503)
    if failures < 3:
        assert tenon.quiet_rows(*query) == ROWS
    else:
        assert "HTTP 503, the server failed (tried 3 times)" in tenon.fails("io", "run", *query)
    assert len(web.requests) == 3


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_body_that_breaks_off_is_fetched_again(tenon, web, has_ranges):
    web.has_ranges = has_ranges
    web.intercept = lambda request: len(web.requests) % 2 == 1 and request.send_file(cut=True)
    assert tenon.quiet_rows(*declared(web.put("/n.csv", numbers(200_000)))) == sums_of(200_000)


def test_a_server_that_is_silent_or_absent(tenon, web, monkeypatch):
    monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "1")
    monkeypatch.setenv("TENON_REMOTE_ATTEMPTS", "1")
    web.intercept = lambda request: request.hang()
    assert "too slow" in tenon.fails("io", "run", "-c", f"FROM '{web.url}/u.csv'")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        query = f"FROM 'http://127.0.0.1:{unused.getsockname()[1]}/u.csv'"
        assert "Failed to connect" in tenon.fails("io", "run", "-c", query)
    monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "soon")
    assert "TENON_REMOTE_TIMEOUT takes" in tenon.fails("usage", "run", "-c", query)


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_signal_ends_the_wait_for_a_silent_server(tenon, web, monkeypatch, threads):
    monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "3600")
    url = web.put("/n.csv", numbers(2_000_000))
    web.intercept = lambda request: len(web.requests) == 4 and request.hang()
    job = tenon.start("run", *declared(url), "-o", "out.csv", "--threads", threads)
    assert web.is_hanging.wait(PATIENCE)
    job.send_signal(signal.SIGTERM)
    assert job.wait(PATIENCE) == 143
    assert job.stderr.read() == b"" and tenon.names() == []


def test_a_checkpoint_resumes_under_a_new_signature_but_not_on_another_file(
    tenon, web, monkeypatch
):
    monkeypatch.setenv("TENON_REMOTE_ATTEMPTS", "1")
    body = numbers(2_000_000)
    url = web.put("/n.csv", body)

    def job(signature):
        saving = "--checkpoint", "state", "--checkpoint-interval", "1ms"
        sql = "CREATE STREAM s (n BIGINT, mark INT); SELECT * FROM s"
        return "run", "-c", sql, "--stream", f"s={url}?sig={signature}", "-o", "out.csv", *saving

    def is_far(request):
        return int(request.headers["Range"][6:].split("-")[0]) > len(body) / 2

    web.intercept = lambda request: is_far(request) and request.reply(403)
    tenon.fails("io", *job(1))
    assert 0 < len(tenon.read("out.csv")) < len(body)
    web.intercept = lambda _: False
    web.put("/n.csv", numbers(2_000_000, 2))
    assert f"{url} was replaced" in tenon.fails("checkpoint", *job(2))
    web.put("/n.csv", body)
    tenon.ok(*job(3))
    assert (tenon / "out.csv").read_bytes() == body


@pytest.mark.parametrize(("kind", "bodies"), [("no ranges", 1), ("nothing at all", 2)])
def test_a_second_look_fetches_only_what_may_have_changed(tenon, web, kind, bodies):
    vars(web).update(SERVERS[kind])
    url = web.put("/u.csv", USERS)
    # A job that can be resumed lists its files again when it begins to read.
    tenon.ok("run", "-c", "FROM s", "--stream", f"s={url}", "--checkpoint", "state", "-o", "o.csv")
    assert tenon.read("o.csv") == USERS
    assert (len(web.requests), web.sent) == (2, bodies * len(USERS))


@pytest.mark.parametrize("kind", SERVERS)
def test_a_table_is_reloaded_when_its_url_gives_another_file(tenon, web, kind):
    vars(web).update(SERVERS[kind])
    job = Lookups(tenon, *OFTEN, table="d=" + web.put("/d.csv", "k,v\n1,a\n") + "?sig=hunter2")
    web.files.clear()
    job.wait_to_hear("HTTP 404")
    assert job.ask() == "a"
    web.put("/d.csv", "k,v\n1,b\n")
    job.wait_for("b")
    looks = len(web.requests)
    wait_until(lambda: len(web.requests) > looks + 10)
    assert job.status()["version"] == 2
    assert "hunter2" not in tenon.read("said") + tenon.read("metrics.json")


def test_a_change_while_the_job_starts_is_not_missed(tenon, web):
    url = web.put("/d.csv", "k,v\n1,a\n")
    web.intercept = lambda _: len(web.requests) == 2 and not web.put("/d.csv", "k,v\n1,b\n")
    Lookups(tenon, *OFTEN, table=f"d={url}").wait_for("b")


def test_no_secret_is_shown_or_saved(tenon, web):
    web.put("/u.csv", USERS + "x,Bad\n")
    web.put("/good.csv", USERS)
    web.put("/good.parquet", as_parquet(pa.table({"id": [1, 5]})))

    def secret(name):
        return f"http://hunter2:hunter2@{web.address}/{name}?sig=hunter2&hunter2#hunter2"

    sql = f"""CREATE STREAM s (id INT, name TEXT) WITH (path = '{secret("u.csv")}');
        SELECT * FROM s LEFT JOIN '{secret("good.parquet")}' USING (id)
        LEFT JOIN read_csv(['{secret("good.csv")}'], filename = true) USING (id)"""
    reports = "--rejects", "rejects", "--misses", "misses", "--metrics", "metrics"
    sound = sql.replace("u.csv", "good.csv")
    runs = [
        tenon.ok("run", "-c", sql, *reports, "--record", "recording"),
        tenon.ok("run", "-c", sql, *reports, "--checkpoint", "state", "-o", "out.csv"),
        tenon.ok("explain", "-c", sound, "--analyze"),
        *(tenon.ok("explain", "-c", sound, "--format", form) for form in ("json", "dot")),
        *(tenon.ok("explain", "-c", sound, "--stage", at) for at in ("ast", "bound", "llvm")),
    ]
    assert all("sig=hunter2&hunter2" in request.path for request in web.requests)
    assert f"{web.url}/u.csv" in tenon.read("rejects")
    assert f"WITH (path = '{web.url}/good.csv')" in runs[2].stdout
    for arguments in [
        ("-c", sql),
        ("-c", f"FROM '{secret('missing.csv')}'"),
        ("-c", f"SELECT nothing FROM '{secret('good.csv')}'"),
        ("-c", f"SELECT FROM FROM '{secret('good.csv')}'"),
        ("-c", f"FROM '{secret('good.csv')}"),
        ("-c", f'FROM "{secret("good.csv")}"'),
        ("-c", f"FROM 'http://me:hunter2/hunter2@{web.address}/good.csv'"),
        ("-c", f"FROM 'ftp://me:hunter2@{web.address}/good.csv?hunter2'"),
        ("-c", "FROM 's3://key:hunter2/hunter2@bucket/u.csv'"),
        ("-c", "FROM 's3://bucket/u.csv?secret=hunter2/hunter2'"),
        ("-c", "FROM t", "--table", secret("good.csv")),
        ("-c", "SELECT 1", "-o", secret("out.csv")),
        ("-c", "SELECT 1", "-o", "s3://key:hunter2@bucket/out.csv"),
        ("-c", "SELECT 1", "--rejects", secret("rejects")),
        ("-c", "SELECT 1", secret("job.sql")),
        (secret("job.sql"),),
    ]:
        runs.append(tenon.call("run", *arguments))
        assert "error[" in runs[-1].stderr, arguments
    for done in runs:
        assert "hunter2" not in done.stdout + done.stderr, done.args
    for path in filter(lambda path: path.is_file(), tenon.folder.rglob("*")):
        assert b"hunter2" not in path.read_bytes(), path


def test_what_a_url_cannot_do_is_refused_by_name(tenon, web):
    url = web.put("/u.csv", USERS)
    query = "run", "-c", "FROM s"
    for kind, arguments, message in [
        ("unsupported", ["--stream", f"s={url}", "--follow"], 'cannot follow the URL of "s"'),
        ("unsupported", ["--table", "s=gs://bucket/u.csv"], "not read from gs://"),
        ("usage", ["--table", "s=s3://*/u.csv"], "not of the form s3://BUCKET/KEY"),
        ("usage", ["--table", f"s={url}", "-o", url], "or s3://BUCKET/KEY"),
        ("usage", ["--table", f"s={url}", "-o", "s3://bucket/"], "names no object"),
        ("usage", ["--table", f"s={url}", "--misses", "s3://b/m"], "--misses takes a local path"),
        ("unsupported", ["--stream", "s=-", "-o", "s3://b/o.csv"], "a live job cannot write"),
        (
            "unsupported",
            ["--stream", f"s={url}", "-o", "s3://b/o.csv", "--checkpoint", "state"],
            "--checkpoint cannot be used",
        ),
    ]:
        assert message in tenon.fails(kind, *query, *arguments, input=USERS)
    assert tenon.names() == []
