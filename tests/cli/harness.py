"""Runs the command line in a folder of its own. The integration tests use it too."""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

TENON = str(Path(os.environ.get("TENON", Path(__file__).parents[2] / "build/bin/tenon")).resolve())
# Only a hang should ever reach this.
PATIENCE = 60

# A child's peak memory starts at its parent's, so a small parent stands between.
MEASURE = """
import os, sys
child = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ)
_, status, usage = os.wait4(child, 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss * 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def is_sanitized():
    return any(name in TENON for name in ("build-asan", "build-tsan"))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def read_line(pipe):
    """One line from an unbuffered pipe, which must come without more input."""
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], PATIENCE)[0], f"no line after {line!r}"
        byte = pipe.read(1)
        assert byte, f"the pipe closed after {line!r}"
        line += byte
    return line.decode().removesuffix("\n")


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def __truediv__(self, name):
        return self.folder / name

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def append(self, name, text):
        with open(self.folder / name, "ab") as file:
            file.write(text.encode())

    def read(self, name):
        path = self.folder / name
        return path.read_bytes().decode() if path.exists() else ""

    def json_lines(self, name):
        return [json.loads(line) for line in self.read(name).splitlines()]

    def metrics(self, name="metrics.json"):
        return json.loads(self.read(name) or "{}")

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())

    def call(self, *arguments, input="", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        if "stdin" not in options:
            options["input"] = input
        command = [TENON, *arguments]
        return subprocess.run(command, cwd=self.folder, text=True, timeout=PATIENCE, **options)

    def ok(self, *arguments, **options):
        done = self.call(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done

    def rows(self, *arguments, **options):
        """The lines of CSV that `tenon run` prints, without the header."""
        return self.ok("run", *arguments, **options).stdout.splitlines()[1:]

    def quiet_rows(self, *arguments, **options):
        """The same, of a run that must warn of nothing."""
        done = self.ok("run", *arguments, **options)
        assert done.stderr == ""
        return done.stdout.splitlines()[1:]

    def warns(self, part, *arguments, **options):
        """The rows of a run that must give a warning with `part` in it."""
        done = self.ok("run", *arguments, **options)
        assert done.stderr.startswith("warning: ") and part in done.stderr, done.stderr
        return done.stdout.splitlines()[1:]

    def fails(self, kind, *arguments, **options):
        """Checks the class and its exit code, and returns all of standard error."""
        done = self.call(*arguments, **options)
        errors = [line for line in done.stderr.splitlines() if line.startswith("error[")]
        assert len(errors) == 1 and errors[0].startswith(f"error[{kind}]: "), done.stderr
        codes = {"syntax": 3, "binder": 3, "unsupported": 3, "usage": 2}
        assert done.returncode == codes.get(kind, 1)
        return done.stderr

    def start(self, *arguments, measured=False, **options):
        """With `measured`, `peak_memory` tells of the process once it has ended."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        parent = [sys.executable, "-S", "-c", MEASURE, "peak"] if measured else []
        process = subprocess.Popen(
            [*parent, TENON, *arguments],
            cwd=self.folder,
            bufsize=0,
            start_new_session=True,
            **{**pipes, **options},
        )
        self.processes.append(process)
        return process

    def peak_memory(self, process):
        assert process.wait(PATIENCE) == 0, process.stderr.read()
        return int(self.read("peak"))

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, 9)
            process.wait()
            for pipe in filter(None, [process.stdin, process.stdout, process.stderr]):
                with suppress(BrokenPipeError):
                    pipe.close()
        self.processes.clear()


@pytest.fixture
def tenon(tmp_path):
    workspace = Workspace(tmp_path)
    yield workspace
    workspace.close()
