"""Every way to get tenon works outside the checkout and without its environment."""

import os
import shutil
import ssl
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hosts import ENV, ROOT, run

BARE = {"PATH": "/usr/bin:/bin"}
SYSTEM_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")

# Prints the files that the process has mapped, after a query that needs each bundled library.
USES_BUNDLED_LIBRARIES = """
import hashlib, pyarrow.compute, tenon
assert pyarrow.compute.match_substring_regex(["ab"], "^a.$").to_pylist() == [True]
sql = "SELECT regexp_replace(s, 'b+', '-') a, upper(s) b, md5(s) c FROM (VALUES ('ébb')) t(s)"
digest = hashlib.md5("ébb".encode()).hexdigest()
assert tenon.compile(sql).run().to_pylist() == [{"a": "é-", "b": "ÉBB", "c": digest}]
print(open("/proc/self/maps").read())
"""

# Each of the two reads the Parquet file of the other. Prints where they were imported from.
BESIDE_PYARROW = """
users = pyarrow.table({"id": [1], "name": ["Ada"]})
pyarrow.parquet.write_table(users, "theirs.parquet")
tenon.run("FROM 'theirs.parquet'", output="ours.parquet")
assert pyarrow.parquet.read_table("ours.parquet").equals(users)
assert tenon.compile("FROM u", {"u": "ours.parquet"}).run().equals(users)
print(tenon.__file__, pyarrow.__file__, sep="\\n")
"""

WITH_POSTGRESQL = """
CREATE TABLE plans WITH (connector = 'postgres', url = '${PG}', table = 'public.plans');
SELECT s.email, p.name FROM 'signups.csv' s LEFT JOIN plans p ON s.plan_id = p.id;
"""


def expected_output(language):
    return (ROOT / "examples" / language / "expected.txt").read_text()


def build_variables(source):
    """The build's dependencies, and the checkout's compiler cache."""
    return {
        **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        "PATH": f"{ENV / 'bin'}:/usr/bin:/bin",
        "CC": str(next(ENV.glob("bin/*-conda-linux-gnu-gcc"))),
        "CXX": str(next(ENV.glob("bin/*-conda-linux-gnu-g++"))),
        "CMAKE_PREFIX_PATH": str(ENV),
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": str(source),
    }


def new_python(folder):
    run(ENV / "bin/python", "-m", "venv", folder)
    return folder / "bin/python"


def check_python(python, folder):
    example = shutil.copy(ROOT / "examples/python/enrich.py", folder)
    assert run(python, example, env=BARE, cwd=folder) == expected_output("python")
    mappings = run(python, "-c", USES_BUNDLED_LIBRARIES, env=BARE, cwd=folder)
    assert f"{python.parents[1]}/lib" in next(m for m in mappings.splitlines() if "libtenon." in m)
    for library in ("libre2", "libabsl", "libutf8proc", "libfmt"):
        assert f"{ENV}/lib/{library}" not in mappings


@pytest.fixture(scope="module")
def dist():
    """TENON_DIST may name packages that are already made."""
    if "TENON_DIST" in os.environ:
        return Path(os.environ["TENON_DIST"]).resolve()
    run("make", "package", cwd=ROOT)
    return ROOT / "dist"


def newest(folder, pattern):
    return max(folder.glob(pattern), key=os.path.getmtime)


@pytest.fixture(scope="module")
def unpacked(dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    with tarfile.open(newest(dist, "*.tar.gz")) as tarball:
        tarball.extractall(folder, filter="data")
    return next(folder.iterdir())


def check_loads_nothing_from_the_checkout(folder, binary):
    libraries = run("ldd", folder / binary, env=BARE)
    assert f"{folder}/" in libraries
    for stranger in ("not found", str(ENV), f"{ROOT}/"):
        assert stranger not in libraries


def test_the_tarball_loads_nothing_from_the_checkout(unpacked):
    for binary in ("bin/tenon", "lib/libtenon.so"):
        check_loads_nothing_from_the_checkout(unpacked, binary)


def test_the_tarball_runs_the_example(unpacked):
    script = "examples/orders/enrich.sql"
    rows = run(unpacked / "bin/tenon", "run", script, env=BARE, cwd=unpacked / "share/tenon")
    assert rows.count("\n") > 1
    assert rows == run(ROOT / "build/bin/tenon", "run", ROOT / script)


def test_the_systems_c_compiler_builds_against_the_tarball(unpacked, tmp_path):
    variables = {**BARE, "PKG_CONFIG_PATH": str(unpacked / "lib/pkgconfig")}
    flags = run(ENV / "bin/pkg-config", "--cflags", "--libs", "tenon", env=variables).split()
    source = unpacked / "share/tenon/examples/c/enrich.c"
    run("cc", source, *flags, f"-Wl,-rpath,{unpacked}/lib", "-o", tmp_path / "host", env=BARE)
    assert run(tmp_path / "host", env=BARE) == expected_output("c")


def test_find_package_serves_the_systems_cpp_compiler(unpacked, tmp_path):
    cmake, source = ENV / "bin/cmake", unpacked / "share/tenon/examples/cpp"
    run(cmake, "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={unpacked}", env=BARE)
    run(cmake, "--build", tmp_path, env=BARE)
    assert run(tmp_path / "rates", env=BARE) == expected_output("cpp")


def check_licences(libraries, licences):
    """Each of `libraries` is named by a package whose texts are there."""
    named = set()
    for package in licences.iterdir():
        named.update((package / "ABOUT").read_text().splitlines()[1:])
        texts = [file for file in package.rglob("*") if file.is_file() and file.name != "ABOUT"]
        assert sum(file.stat().st_size for file in texts) > 200, package
    bundled = {file.name.replace("libtenon_", "lib") for file in libraries.rglob("*.so*")}
    assert bundled == named - {""}
    packages = {package.name for package in licences.iterdir()}
    assert {"llvmdev", "antlr-cpp-runtime", "libarrow", "librdkafka", "openssl"} <= packages
    assert "GNU GENERAL PUBLIC LICENSE" in (licences / "libstdcxx/COPYING3").read_text()


def test_the_tarball_holds_the_licences_of_what_it_bundles(unpacked):
    check_licences(unpacked / "lib/tenon", unpacked / "share/tenon/licenses")


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, tmp_path_factory):
    """That of a new environment, into which pip has put tenon and PyPI's pyarrow."""
    folder = tmp_path_factory.mktemp(request.param)
    python = new_python(folder / "venv")
    if request.param == "wheel":
        run(python, "-I", "-m", "pip", "install", newest(request.getfixturevalue("dist"), "*.whl"))
    else:
        variables = {**build_variables(folder), "TMPDIR": str(folder)}
        run(python, "-m", "pip", "install", f"git+file://{ROOT}", env=variables)
    return python


def package_of(python):
    return next(python.parents[1].glob("lib/python3.*/site-packages/tenon"))


def test_the_package_works_in_a_new_environment(python, tmp_path):
    check_python(python, tmp_path)
    check_loads_nothing_from_the_checkout(package_of(python), "bin/tenon")


def test_the_package_holds_the_licences_of_what_it_bundles(python):
    check_licences(package_of(python) / "libs", package_of(python) / "licenses")


@pytest.mark.parametrize("imports", ["pyarrow.parquet, tenon", "tenon, pyarrow.parquet"])
@pytest.mark.parametrize("pyarrow_of", ["pypi", "conda"])
def test_the_package_reads_files_beside_pyarrow(python, pyarrow_of, imports, tmp_path):
    home = python.parents[1]
    if pyarrow_of == "conda":
        (tmp_path / "tenon").symlink_to(package_of(python))
        python, home = ENV / "bin/python", ENV
    program = f"import {imports}\n{BESIDE_PYARROW}"
    ours, theirs = run(python, "-c", program, env=BARE, cwd=tmp_path).splitlines()
    assert not ours.startswith(str(ROOT)) and theirs.startswith(str(home))


def test_the_command_runs_the_example(python, tmp_path):
    example = shutil.copytree(ROOT / "examples/orders", tmp_path / "orders")
    rows = run(python.with_name("tenon"), "run", "enrich.sql", env=BARE, cwd=example)
    assert rows.count("\n") > 1
    assert rows == run(ROOT / "build/bin/tenon", "run", example / "enrich.sql")


def test_the_command_joins_a_csv_file_with_postgresql(python, db, tmp_path):
    db.sql("CREATE TABLE plans (id int PRIMARY KEY, name text)")
    db.sql("INSERT INTO plans VALUES (1, 'free'), (2, 'team')")
    (tmp_path / "signups.csv").write_text("email,plan_id\nada@example.com,2\nbo@example.com,3\n")
    (tmp_path / "job.sql").write_text(WITH_POSTGRESQL)
    options = {"env": {**BARE, "PG": db.url}, "cwd": tmp_path}
    rows = run(python.with_name("tenon"), "run", "job.sql", **options)
    assert rows == "email,name\nada@example.com,team\nbo@example.com,\n"
    for call in ("run('job.sql')", "compile('job.sql').run()"):
        program = f"import tenon; print(tenon.{call}['name'].to_pylist())"
        assert run(python, "-c", program, **options) == "['team', None]\n"


@pytest.fixture
def https_url(tmp_path):
    """That of a CSV file, on a server whose certificate is `server.pem` and signs itself."""
    (tmp_path / "rows.csv").write_text("n\n1\n")
    key, certificate = tmp_path / "server.key", tmp_path / "server.pem"
    name = "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"
    run(ENV / "bin/openssl", "req", "-x509", "-noenc", *name, "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"https://127.0.0.1:{server.server_port}/rows.csv"
        server.shutdown()


def test_the_command_trusts_the_systems_certificates(python, https_url, tmp_path):
    job = [package_of(python) / "bin/tenon", "run", "-c", f"FROM '{https_url}'"]
    refused = subprocess.run(job, env=BARE, capture_output=True, text=True)
    assert refused.returncode == 1 and "certificate" in refused.stderr

    # In mounts of its own, the build's environment is gone and the system trusts the server.
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not SYSTEM_CERTIFICATES.exists() or subprocess.call([*unshare, "true"], env=BARE) != 0:
        pytest.skip("needs mount namespaces, and certificates where Debian has them")
    script = 'mount -t tmpfs none "$1" && mount --bind "$2" "$3" && shift 3 && exec "$@"'
    places = ENV, tmp_path / "server.pem", SYSTEM_CERTIFICATES
    assert run(*unshare, "sh", "-c", script, "sh", *places, *job, env=BARE) == "n\n1\n"


def test_fetch_content_builds_from_git(tmp_path):
    host = shutil.copytree(ROOT / "examples/cpp", tmp_path / "host")
    source = tmp_path / "fetched/tenon-src"
    variables = build_variables(source)
    configure = ["cmake", "-G", "Ninja", "-S", host, f"-DTENON_GIT=file://{ROOT}"]
    run(
        *configure,
        "-B",
        tmp_path / "first",
        f"-DFETCHCONTENT_BASE_DIR={source.parent}",
        env=variables,
    )

    # The compiler cache knows these files by their paths from a build folder in the source's root.
    build = source / "build"
    same_as_checkout = [
        f"-DFETCHCONTENT_SOURCE_DIR_TENON={source}",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O2",
        "-DTENON_WARNINGS_ARE_ERRORS=ON",
    ]
    run(*configure, "-B", build, *same_as_checkout, env=variables)
    run("cmake", "--build", build, env=variables)
    assert run(build / "rates", env=BARE) == expected_output("cpp")
