"""What the tests of PostgreSQL share: a database for each test, and jobs that go on running."""

import itertools
import signal
import subprocess

from harness import PATIENCE, read_line, wait_until

NUMBERS = itertools.count()
CHECKPOINT = ("--checkpoint", "state", "--checkpoint-interval", "20ms")
SHOP = """
CREATE TABLE users (id int PRIMARY KEY, name text, bio text);
ALTER TABLE users ALTER bio SET STORAGE EXTERNAL;
CREATE TABLE orders (id bigserial PRIMARY KEY, user_id int);
CREATE PUBLICATION tenon FOR TABLE users, orders;
"""
ENRICH = "SELECT o.id, u.name FROM orders o LEFT JOIN users u ON o.user_id = u.id"


class Database:
    def __init__(self, server):
        self.server = server
        self.name = f"test_{next(NUMBERS)}"
        self.url = server.url(self.name)
        self.sessions = []
        server.sql(f"CREATE DATABASE {self.name}")

    def sql(self, script):
        return self.server.sql(script, self.name)

    def begin(self, script):
        """Leaves a transaction open, and gives what commits it."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        session = subprocess.Popen(self.server.psql(self.name), **pipes)
        self.sessions.append(session)
        session.stdin.write(f"BEGIN; {script}; SELECT 'begun';\n".encode())
        assert read_line(session.stdout) == "begun"
        return lambda: session.communicate(b"COMMIT;\n", PATIENCE)

    def declare(self, kind, name, columns="", options="", table=None):
        source = "" if "query =" in options else f", table = '{table or name}'"
        return (
            f"CREATE {kind} {name} {columns} WITH (connector = 'postgres', url = '{self.url}'"
            f"{source}{', ' if options else ''}{options});"
        )

    def table(self, name, **rest):
        return self.declare("TABLE", name, **rest)

    def stream(self, name, **rest):
        return self.declare("STREAM", name, **rest)

    def shop(self, query=ENRICH):
        return self.stream("users") + self.stream("orders") + query

    def slots(self, columns="slot_name", condition="true"):
        where = f"database = '{self.name}' AND {condition}"
        return self.sql(f"SELECT {columns} FROM pg_replication_slots WHERE {where}")

    def drop_slots(self):
        wait_until(lambda: not self.slots(condition="active"))
        self.slots("pg_drop_replication_slot(slot_name)")

    def end_connections(self, condition="true"):
        self.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            f"WHERE application_name = 'tenon' AND datname = '{self.name}' AND {condition}"
        )

    def close(self):
        for session in self.sessions:
            session.kill()
            session.communicate()
        self.drop_slots()
        self.server.sql(f"DROP DATABASE {self.name} WITH (FORCE)")


class Job:
    """`tenon run` in the background. Unless it is told otherwise, it writes to a pipe."""

    def __init__(self, tenon, sql, *arguments, **options):
        self.tenon = tenon
        with open(tenon / "stderr", "wb") as stderr:
            self.process = tenon.start("run", "-c", sql, *arguments, stderr=stderr, **options)
        self.has_header = False

    def stderr(self):
        return self.tenon.read("stderr")

    def rows(self, count):
        try:
            if not self.has_header:
                self.has_header = bool(read_line(self.process.stdout))
            return [read_line(self.process.stdout) for _ in range(count)]
        except AssertionError as failure:
            raise AssertionError(self.stderr()) from failure

    def ask(self, *keys):
        """For a job that is driven by PROBES."""
        self.process.stdin.write("".join(f'{{"k": {key}}}\n' for key in keys).encode())
        return self.rows(len(keys))

    def await_word(self, part):
        wait_until(lambda: part in self.stderr() or self.process.poll() is not None)
        assert part in self.stderr(), self.stderr()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE) == 0, self.stderr()

    def kill(self):
        assert self.process.poll() is None, self.stderr()
        self.process.kill()
        self.process.wait()

    def fails(self, kind):
        assert self.process.wait(PATIENCE) == 1 and f"error[{kind}]" in self.stderr(), self.stderr()
        return self.stderr()


PROBES = "CREATE STREAM probes (k INTEGER) WITH (path = '-', format = 'ndjson');"


def lookup(declaration, columns="u.name", side="users"):
    """A job that answers each key on its standard input."""
    return f"{PROBES}{declaration} SELECT {columns} FROM probes p LEFT JOIN {side} u ON p.k = u.id"
