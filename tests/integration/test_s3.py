"""`s3://` against a real MinIO. pyarrow puts the objects there, and reads what tenon wrote."""

import gzip
import io
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from harness import PATIENCE, wait_until
from object_store import KEY, SECRET, Relay, running_minio
from test_reload import OFTEN, Lookups
from web_server import go_direct

USERS = "id,name\n1,Ann\n2,Bo\n"
ROWS = ["1,Ann", "2,Bo"]
PART = 16 << 20


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("minio")
    with running_minio(folder) as address:
        yield address, folder / "data"


class Bucket:
    def __init__(self, address, data):
        self.name = f"b-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.name}"
        self.data = data
        self.files = pyarrow.fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region="us-east-1",
            endpoint_override=f"http://{address}",
            allow_bucket_creation=True,
            allow_delayed_open=True,
        )
        self.files.create_dir(self.name)

    def put(self, key, body):
        with self.files.open_output_stream(f"{self.name}/{key}", compression=None) as file:
            file.write(body.encode() if isinstance(body, str) else body)
        return f"{self.url}/{key}"

    def get(self, key):
        with self.files.open_input_stream(f"{self.name}/{key}", compression=None) as file:
            return file.read()

    def keys(self):
        found = self.files.get_file_info(pyarrow.fs.FileSelector(self.name, recursive=True))
        return sorted(each.path.split("/", 1)[1] for each in found if each.is_file)

    def unfinished_uploads(self):
        return list(self.data.glob(".minio.sys/multipart/*/*"))


@pytest.fixture
def relay(minio, monkeypatch):
    with Relay(minio[0]).running() as server:
        go_direct(
            monkeypatch,
            AWS_ENDPOINT_URL=server.url,
            AWS_ACCESS_KEY_ID=KEY,
            AWS_SECRET_ACCESS_KEY=SECRET,
        )
        yield server


@pytest.fixture
def bucket(minio, relay):
    return Bucket(*minio)


def as_parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, use_dictionary=False, **options)
    return sink.getvalue()


def lines(size):
    """CSV of exactly `size` bytes, which tenon writes as it read it."""
    whole, rest = divmod(size - 5, 1000)
    rows = (f"r{n:07}".ljust(999, "x") + "\n" for n in range(whole))
    return ("text\n" + "y" * (rest - 1) + "\n" + "".join(rows)).encode()


def copy_of(path):
    return "-c", f"CREATE TABLE t (text TEXT) WITH (path = '{path}', header = true); FROM t"


def test_a_url_stands_wherever_a_path_does(tenon, bucket):
    url = bucket.put("ref/users.csv", USERS)
    packed = bucket.put("ref/users.csv.gz", gzip.compress(USERS.encode()))
    tenon.write("jobs/job.sql", f"CREATE TABLE u WITH (path = '{url}'); FROM u")
    assert tenon.quiet_rows("jobs/job.sql") == ROWS
    join = "SELECT s.id, u.name FROM s JOIN u USING (id)"
    assert tenon.quiet_rows("-c", join, "--stream", f"s={packed}", "--table", f"u={url}") == ROWS


@pytest.mark.parametrize("key", ["a b+c%20&é.csv", "odd[1]*?.csv", "x=1#y;z@,:$.csv"])
def test_a_key_is_text(tenon, bucket, key):
    tenon.write("u.csv", USERS)
    tenon.ok("run", "-c", "FROM 'u.csv'", "-o", f"{bucket.url}/d/{key}")
    assert bucket.keys() == [f"d/{key}"]
    for path in (f"d/{key}", "d/*"):
        assert tenon.quiet_rows("-c", f"FROM '{bucket.url}/{path}'") == ROWS


def test_globs_and_folders_match_as_on_disk(tenon, bucket):
    keys = ["d/a1.csv", "d/a2.csv", "d/b1.csv", "d/e/a3.csv", "d/e/f/a4.csv", "d2/a5.csv"]
    for n, key in enumerate([*keys, "d/.hidden.csv", "d/_SUCCESS", "d/_temporary/a.csv"]):
        bucket.put(key, f"n\n{n}\n")
        tenon.write(f"disk/{key}", f"n\n{n}\n")
    bucket.files.create_dir(f"{bucket.name}/d/empty")
    for path in ["", "d", "d/", "d/*", "d/a?.csv", "d/[b-c]*", "*/a*", "**/a*", "{d/e,d2}/*.csv"]:
        on_disk = tenon.quiet_rows("-c", f"FROM 'disk/{path}'")
        assert on_disk and tenon.quiet_rows("-c", f"FROM '{bucket.url}/{path}'") == on_disk, path
    bucket.put("d/_delta_log/0.json", "{}")
    assert "_delta_log" in tenon.fails("unsupported", "run", "-c", f"FROM '{bucket.url}/d/'")


def test_a_listing_of_several_pages_and_partitions_that_are_skipped(tenon, bucket, relay):
    body = as_parquet(pa.table({"n": [7]}))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda day: bucket.put(f"t/day={day:04}/p.parquet", body), range(1001)))
    sql = f"SELECT n, day FROM '{bucket.url}/t/*/*.parquet' WHERE day >= '0999'"
    assert tenon.quiet_rows("-c", sql) == ["7,0999", "7,1000"]
    assert relay.count("GET", "continuation-token") == 1
    assert len(relay.requests) < 10


def test_parquet_is_read_by_ranges(tenon, bucket, relay):
    random = np.random.default_rng(1)
    table = pa.table({f"c{i}": random.integers(0, 1 << 40, 300_000) for i in range(5)})
    url = bucket.put("w.parquet", as_parquet(table, row_group_size=100_000))
    assert tenon.rows("-c", f"SELECT sum(c2) FROM '{url}'") == [str(table[2].to_numpy().sum())]
    # Its start, its end, and one column of each group.
    assert relay.count("GET") == 2 + 3
    assert relay.count("HEAD") == 2


@pytest.mark.parametrize("change", ["replace", "remove"])
def test_an_object_that_changes_is_never_mixed(tenon, bucket, relay, change):
    body = lines(4 << 20)
    url = bucket.put("t.csv", body)

    def intercept(request):
        if request.command == "GET" and relay.count("GET") == 3:
            if change == "replace":
                bucket.put("t.csv", body.replace(b"x", b"z"))
            else:
                bucket.files.delete_file(f"{bucket.name}/t.csv")

    relay.intercept = intercept
    error = tenon.fails("io", "run", *copy_of(url), "-o", "out.csv")
    assert f"{url} was replaced or removed while it was being read" in error
    assert tenon.names() == []


def test_a_checkpoint_knows_which_objects_were_read(tenon, bucket):
    job = "run", "-c", "FROM s", "--stream", f"s={bucket.url}/in", "--checkpoint", "state"
    for key in ("in/1.csv", "in/2.csv"):
        bucket.put(key, USERS)
        tenon.ok(*job, "-o", "out.csv")
    assert tenon.read("out.csv").splitlines()[1:] == ROWS * 2
    assert SECRET.encode() not in (tenon / "state/checkpoint").read_bytes()
    bucket.put("in/1.csv", USERS.replace("Ann", "Amy"))
    assert "in/1.csv was replaced" in tenon.fails("checkpoint", *job, "-o", "out.csv")


def test_what_is_missing_is_named(tenon, bucket, monkeypatch):
    url = bucket.put("u.csv", USERS)

    def reading(path):
        return tenon.fails("io", "run", "-c", f"FROM '{path}'")

    def writing(path):
        return tenon.fails("io", "run", "-c", "SELECT 1", "-o", path)

    assert f"{bucket.url}/v.csv: there is no such key" in reading(f"{bucket.url}/v.csv")
    assert "no key has this prefix" in reading(f"{bucket.url}/d/")
    assert "no file matches" in reading(f"{bucket.url}/*.tsv")
    for attempt in (reading, writing):
        assert 'there is no bucket "absent"' in attempt("s3://absent/u.csv")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-hunter2")
    for error in (reading(url), writing(url)):
        assert "SignatureDoesNotMatch" in error and "hunter2" not in error
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "nobody")
    assert "InvalidAccessKeyId" in reading(url)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    for error in (reading(url), writing(url)):
        assert "access is denied" in error and "no credentials were found" in error
    assert bucket.get("u.csv") == USERS.encode()


def test_one_object_needs_no_right_but_to_read_or_write_it(tenon, bucket, relay):
    url = bucket.put("u.csv", USERS)
    relay.intercept = lambda request: ".csv" not in request.path and request.reply(403)
    tenon.ok("run", "-c", f"FROM '{url}'", "-o", f"{bucket.url}/out.csv")
    assert bucket.get("out.csv") == USERS.encode()


def test_settings_come_from_the_usual_variables(tenon, bucket, relay, monkeypatch):
    query = "-c", f"FROM '{bucket.put('u.csv', USERS)}'"
    logins = set()
    relay.intercept = lambda request: logins.add(request.headers["Authorization"].split("/")[2])
    profile = f"[other]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\n"
    go_direct(
        monkeypatch,
        AWS_ENDPOINT_URL=f"{relay.url}/not-this",
        AWS_ENDPOINT_URL_S3=relay.url,
        AWS_SHARED_CREDENTIALS_FILE=str(tenon.write("credentials", profile)),
        AWS_PROFILE="other",
        AWS_REGION="eu-north-1",
        AWS_DEFAULT_REGION="us-west-2",
    )
    assert tenon.quiet_rows(*query) == ROWS
    assert logins == {"eu-north-1"}


def test_a_bucket_of_another_region_is_found(tenon, bucket, relay):
    def intercept(request):
        is_astray = "/ap-south-1/" not in request.headers["Authorization"]
        return is_astray and request.reply(301, {"x-amz-bucket-region": "ap-south-1"})

    relay.intercept = intercept
    assert tenon.quiet_rows("-c", f"FROM '{bucket.put('u.csv', USERS)}'") == ROWS


def test_every_request_is_tried_again_up_to_a_limit(tenon, bucket, relay, monkeypatch):
    body = lines(PART + 1000)
    job = "run", *copy_of(bucket.put("t.csv", body)), "-o", f"{bucket.url}/out.csv"
    relay.intercept = lambda request: len(relay.requests) % 2 == 1 and request.reply(503)
    tenon.ok(*job, "--threads", "1")
    assert bucket.get("out.csv") == body

    monkeypatch.setenv("TENON_REMOTE_ATTEMPTS", "3")
    relay.requests.clear()
    relay.intercept = lambda request: request.reply(503)
    assert "HTTP 503 (tried 3 times)" in tenon.fails(
        "io", "run", "-c", f"FROM '{bucket.url}/t.csv'"
    )
    assert len(relay.requests) == 3


def test_a_silent_server_times_out(tenon, bucket, relay, monkeypatch):
    monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "1")
    monkeypatch.setenv("TENON_REMOTE_ATTEMPTS", "1")
    relay.intercept = lambda request: request.hang()
    assert "Timeout" in tenon.fails("io", "run", "-c", f"FROM '{bucket.url}/u.csv'")


@pytest.mark.parametrize(("size", "parts"), [(PART, 0), (PART + 1, 2), (2 * PART + 500, 3)])
def test_an_output_is_sent_in_parts_once_it_is_larger_than_one(tenon, bucket, relay, size, parts):
    body = lines(size)
    tenon.ok("run", *copy_of(tenon.write("t.csv", body)), "-o", f"{bucket.url}/out.csv")
    assert bucket.get("out.csv") == body
    assert relay.count("PUT", "partNumber") == parts
    assert bucket.unfinished_uploads() == []


def test_an_output_has_the_format_of_its_name(tenon, bucket):
    tenon.write("u.csv", USERS)
    for name in ("o.parquet", "o.csv.gz", "o.ndjson"):
        tenon.ok("run", "-c", "FROM 'u.csv'", "-o", f"{bucket.url}/{name}")
    tenon.ok("run", "-c", "FROM 'u.csv' LIMIT 0", "-o", f"{bucket.url}/none.ndjson")
    assert pq.read_table(io.BytesIO(bucket.get("o.parquet")))["name"].to_pylist() == ["Ann", "Bo"]
    assert gzip.decompress(bucket.get("o.csv.gz")) == USERS.encode()
    assert bucket.get("o.ndjson").startswith(b'{"id":1,"name":"Ann"}\n')
    assert bucket.get("none.ndjson") == b""


@pytest.mark.parametrize("failure", ["row", "part", "last part", "completion", "signal"])
def test_a_failed_output_leaves_the_old_object_and_no_upload(tenon, bucket, relay, failure):
    url = bucket.put("out.csv", USERS)
    source = tenon.write("t.csv", lines(2 * PART + 500) + (b"a,b\n" if failure == "row" else b""))
    spoiled = {"last part": "partNumber=3", "completion": "uploadId"}.get(failure, "partNumber=2")
    method = "POST" if failure == "completion" else "PUT"
    unfinished = []

    def intercept(request):
        if request.command == "DELETE":
            unfinished.extend(bucket.unfinished_uploads())
        if failure != "row" and request.command == method and spoiled in request.path:
            return request.hang() if failure == "signal" else request.reply(403)
        return False

    relay.intercept = intercept
    job = tenon.start("run", *copy_of(source), "-o", url)
    if failure == "signal":
        assert relay.is_hanging.wait(PATIENCE)
        job.send_signal(signal.SIGTERM)
    assert job.wait(PATIENCE) == (143 if failure == "signal" else 1)
    assert len(unfinished) == 1 and bucket.unfinished_uploads() == []
    assert bucket.get("out.csv") == USERS.encode()


def test_an_output_never_replaces_an_input(tenon, bucket):
    url = bucket.put("d/u.csv", USERS)
    for path in (url, f"{bucket.url}/d", f"{bucket.url}/*/*.csv"):
        error = tenon.fails("usage", "run", "-c", f"FROM '{path}' LIMIT 1", "-o", url)
        assert "would overwrite the input" in error
    tenon.ok("run", "-c", f"FROM '{bucket.url}/d'", "-o", f"{bucket.url}/d/new.csv")
    assert bucket.get("d/u.csv") == bucket.get("d/new.csv") == USERS.encode()


@pytest.mark.parametrize("path", ["d/1.csv", "d"])
def test_a_table_is_reloaded_by_its_etags(tenon, bucket, relay, path):
    bucket.put("d/1.csv", "k,v\n1,a\n")
    job = Lookups(tenon, *OFTEN, table=f"d={bucket.url}/{path}")
    # Of the same size, and as a rule within the same second.
    bucket.put("d/1.csv", "k,v\n1,b\n")
    job.wait_for("b")
    relay.requests.clear()
    wait_until(lambda: len(relay.requests) > 10)
    assert relay.count("GET", "/d/1.csv") == 0
    assert job.status()["version"] == 2


def test_partitions_are_written_under_a_prefix_or_removed_again(tenon, bucket, relay):
    tenon.write("u.csv", "id,name\n1,Ann\n2,../a b?=\n")
    job = "run", "-c", "FROM 'u.csv'", "--partition-by", "name", "-o", f"{bucket.url}/out/"
    relay.intercept = lambda request: "_SUCCESS" in request.path and request.reply(403)
    assert "access is denied" in tenon.fails("io", *job)
    assert relay.count("DELETE") == 2 and bucket.keys() == []
    relay.intercept = lambda _: False
    tenon.ok(*job)
    assert len(bucket.keys()) == 3 and "out/_SUCCESS" in bucket.keys()
    written = tenon.quiet_rows("-c", f"FROM '{bucket.url}/out' ORDER BY id")
    assert written == ["1,Ann", "2,../a b?="]
    assert "holds files already" in tenon.fails("usage", *job)


def test_a_live_job_rolls_whole_objects(tenon, bucket):
    sql = "CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); FROM e"
    output = "--roll-age", "50ms", "--format", "parquet", "-o", f"{bucket.url}/out"
    job = tenon.start("run", "-c", sql, "--stream", "e=-", *output)
    job.stdin.write(b'{"k":1}\n')
    wait_until(bucket.keys)
    job.stdin.write(b'{"k":2}\n')
    job.stdin.close()
    assert job.wait(PATIENCE) == 0
    assert tenon.quiet_rows("-c", f"FROM '{bucket.url}/out' ORDER BY k") == ["1", "2"]
