"""The `tenon` command as a child process.

Its readers need libarrow, OpenSSL and more, of which the host may have loaded other versions. In a
process of their own the two never meet.
"""

from __future__ import annotations

import fcntl
import os
import select
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

import pyarrow as pa

from tenon._errors import Error, make_error
from tenon._messages import Messages

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "tenon")
_PIPE_BYTES = 1 << 20
# In an Arrow stream, the length of the message after the last.
_END_MARK = bytes(4)


class Child:
    """One `tenon run`, or another `command`. It is killed when this object is closed or dropped.

    With `gives_rows`, this object is the file of its standard output. `sql` becomes its standard
    input, where other users cannot see it. It inherits `files`.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        messages: Messages,
        *,
        gives_rows: bool,
        sql: bytes | None = None,
        files: Sequence[IO[bytes]] = (),
        folder: str | None = None,
        command: str = "run",
    ) -> None:
        self._messages = messages
        self._cancelled = False
        with ExitStack() as held, ExitStack() as lent:
            its_end, our_end = os.pipe()
            lent.callback(os.close, its_end)
            held.callback(os.close, our_end)
            self._process = _start(
                [command, *arguments],
                stdin=None if sql is None else subprocess.PIPE,
                stdout=subprocess.PIPE if gives_rows else None,
                pass_fds=[its_end, *(file.fileno() for file in files)],
                cwd=folder,
            )
            held.enter_context(self._process)
            held.callback(self._process.kill)
            _terminate_on_hangup(its_end, self._process.pid)
            self._connect(sql or b"")
            self.close = weakref.finalize(self, held.pop_all().close)

    def _connect(self, sql: bytes) -> None:
        stdin, stdout, stderr = self._process.stdin, self._process.stdout, self._process.stderr
        if stdin is not None:
            # It reads all of it before anything else, unless it has refused an argument.
            with suppress(BrokenPipeError), stdin:
                stdin.write(sql)
        assert stderr is not None
        self._stderr = stderr.fileno()
        self._pipes = select.poll()
        self._pipes.register(self._stderr, select.POLLIN)
        if stdout is not None:
            self._stdout = stdout.fileno()
            self._pipes.register(self._stdout, select.POLLIN)
            # Fewer turns between the two processes, if the system allows it.
            with suppress(OSError):
                fcntl.fcntl(self._stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    @property
    def closed(self) -> bool:
        """For pyarrow. It is `read` that says why there are no more rows."""
        return False

    def read(self, size: int) -> pa.Buffer:
        """For pyarrow. Raises the command's error in the place of the end of its rows."""
        if not self.close.alive:
            raise ValueError("the reader is closed")
        try:
            buffer = pa.allocate_buffer(size)
            view = memoryview(buffer).cast("B")
            filled = self._fill(view)
            # A live job ends its stream properly even when it has failed.
            if filled < size or (size == len(_END_MARK) and view == _END_MARK):
                self.wait()
            return buffer[:filled]
        except BaseException:
            self.close()
            raise

    def read_all(self) -> bytes:
        """All of its standard output, once it has ended well."""
        pieces = []
        while self.close.alive:
            pieces.append(self.read(_PIPE_BYTES).to_pybytes())
        return b"".join(pieces)

    def wait(self) -> None:
        """Passes on its warnings until it has ended, and then raises its error if it failed."""
        # Unlike a read, a poll is interrupted whatever flags another library gave SIGINT.
        errors = select.poll()
        errors.register(self._stderr, select.POLLIN)
        while errors.poll() and self._hear():
            pass
        status = self._process.wait()
        self.close()
        if self._cancelled:
            raise make_error("cancelled", "error[cancelled]: the call was cancelled")
        # In a host that ignores SIGCHLD, the status is always 0.
        if status != 0 or self._messages.has_error():
            raise self._messages.error(status)

    def stop(self) -> None:
        """Lets it complete its output and its checkpoint, as Ctrl-C does on the command line."""
        if self.close.alive:
            # A child of a background job ignores SIGINT until it has a handler of its own.
            self._process.send_signal(signal.SIGTERM)
            with suppress(Error):
                self.wait()

    def cancel(self) -> None:
        """Makes `read` raise Cancelled. Any thread may call it."""
        self._cancelled = True
        self._process.kill()

    def _fill(self, view: memoryview) -> int:
        filled = 0
        while filled < len(view):
            ready = dict(self._pipes.poll())
            if self._stderr in ready and not self._hear():
                self._pipes.unregister(self._stderr)
            if self._stdout in ready:
                count = os.readv(self._stdout, [view[filled:]])
                if count == 0:
                    break
                filled += count
        return filled

    def _hear(self) -> bool:
        """Takes what is on its standard error. Returns whether more may come."""
        text = os.read(self._stderr, _PIPE_BYTES)
        self._messages.take(text)
        return bool(text)


class Rows(pa.ipc.RecordBatchStreamReader):  # type: ignore[misc]
    """The output of a child, which ends when this reader is closed or dropped."""

    def __init__(self, child: Child) -> None:
        self._child = child
        try:
            super().__init__(pa.PythonFile(child, "r"))
        except BaseException:
            child.close()
            raise

    def close(self) -> None:
        self._child.close()


def _start(arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    if not os.path.exists(PROGRAM):
        reason = "paths and jobs need the command, and this package was built without it"
        raise Error(f"error[unsupported]: {reason}", "unsupported")
    if sys.stdout is not None and options["stdout"] is None:
        sys.stdout.flush()
    try:
        # In our session it would get a terminal's Ctrl-C as well as ours, and a second one kills.
        return subprocess.Popen(
            [PROGRAM, *arguments], stderr=subprocess.PIPE, start_new_session=True, **options
        )
    except OSError as error:
        raise Error(f"error[io]: cannot start the tenon command: {error}", "io") from error


def _terminate_on_hangup(read_end: int, pid: int) -> None:
    """Has the system send SIGTERM when the pipe loses its writer, as when Python is killed."""
    fcntl.fcntl(read_end, fcntl.F_SETOWN, pid)
    fcntl.fcntl(read_end, fcntl.F_SETSIG, signal.SIGTERM)
    fcntl.fcntl(read_end, fcntl.F_SETFL, os.O_ASYNC)
