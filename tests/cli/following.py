"""A job that follows files of numbered rows, and the ways in which logrotate treats them."""

import gzip
import os
import shutil
import signal
from contextlib import contextmanager

from harness import PATIENCE, wait_until


class Follower:
    def __init__(self, tenon, path, *options):
        self.tenon = tenon
        self.arguments = ["run", "-c", "CREATE STREAM e (n BIGINT); SELECT n FROM e"]
        self.arguments += ["--stream", f"e={path}", "--follow", "-o", "out.csv", *options]
        self.process = None

    def start(self, **options):
        with open(self.tenon / "said", "ab") as said:
            self.process = self.tenon.start(*self.arguments, stderr=said, **options)
        return self

    def numbers(self):
        return [int(line) for line in self.tenon.read("out.csv").split("\n")[1:-1]]

    def said(self):
        return self.tenon.read("said")

    def wait_for(self, count):
        def is_there():
            assert self.process.poll() is None, self.said()
            return len(self.numbers()) >= count

        wait_until(is_there)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE) == 0, self.said()

    @contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        yield
        self.process.send_signal(signal.SIGCONT)

    @contextmanager
    def stopped(self):
        self.stop()
        yield
        self.start()


class Log:
    """`app.log`, and its older generations `app.log.1`, `app.log.2.gz` and so on."""

    def __init__(self, tenon, form):
        self.path = tenon / "app.log"
        self.header = "n,text\n" if form == "csv" else ""
        self.row = "{0},row {0}\n" if form == "csv" else '{{"n":{0},"text":"row {0}"}}\n'
        self.count = 0
        self.path.write_text(self.header)

    def write(self, rows, path=None):
        with open(path or self.path, "a") as file:
            file.write("".join(map(self.row.format, range(self.count, self.count + rows))))
        self.count += rows

    def generations(self):
        """The oldest first."""
        paths = self.path.parent.glob("app.log.*")
        return sorted(paths, key=lambda path: -int(path.name.split(".")[2]))

    def shift(self):
        for path in self.generations():
            parts = path.name.split(".")
            parts[2] = str(int(parts[2]) + 1)
            path.rename(path.with_name(".".join(parts)))
        return self.path.with_name("app.log.1")

    def rename(self):
        self.path.rename(self.shift())
        self.path.write_text(self.header)

    def copy_and_truncate(self):
        shutil.copy(self.path, self.shift())
        os.truncate(self.path, 0)

    def compress(self):
        for path in self.generations():
            if path.suffix != ".gz":
                path.with_name(path.name + ".gz").write_bytes(gzip.compress(path.read_bytes()))
                path.unlink()

    def delete_oldest(self):
        for path in self.generations()[:1]:
            path.unlink()
