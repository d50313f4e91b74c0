"""Reads files and URLs for a compiled query, whose library opens none."""

from __future__ import annotations

import json
import os
import threading
import weakref
from collections.abc import Callable

import pyarrow as pa

from tenon._child import Child, Rows
from tenon._errors import Error, usage_error
from tenon._messages import Messages, warn
from tenon._paths import Path, is_path


class Opener:
    """`folder` is that of the script's file, to which the paths in it are relative."""

    def __init__(self, folder: str | None, threads: int, cache: Path | None = None) -> None:
        self._folder = folder
        self.threads = threads
        self.cache = None if cache is None else _cache_folder(cache)
        self._children: weakref.WeakSet[Child] = weakref.WeakSet()
        self._lock = threading.RLock()
        # The relations whose readers have warned of something.
        self._doubted: set[str] = set()

    def __call__(self, name: str, script: str) -> pa.RecordBatchReader:
        """As tenon_open_fn."""

        def on_warning(text: str) -> None:
            self._doubted.add(name)
            warn(text)

        arguments = ["--format=arrow", f"--threads={self.threads}"]
        return Rows(self._start("run", arguments, script, on_warning))

    def identify(self, name: str, script: str, path: str) -> tuple[bool, str]:
        """As tenon_table_cache's: whether the source has a version, and that or the reason."""
        assert self.cache is not None
        if name in self._doubted:
            return False, "reading it gave a warning, which a later run would not give"
        local = os.path.join(self._folder or "", path)
        if os.path.exists(local) and not (os.path.isfile(local) or os.path.isdir(local)):
            return False, "its rows pass only once"
        arguments = ["--format=json", f"--cache={os.fsdecode(self.cache)}"]
        try:
            plan = self._start("explain", arguments, script, lambda _: None).read_all()
        except Error as error:
            if error.kind == "cancelled":
                raise
            return False, str(error).splitlines()[0]
        found = json.loads(plan).get("inputs", [{}])[0]
        if "version" in found:
            return True, found["version"]
        return False, found.get("no_version", "its files cannot be listed")

    def warn(self, message: bytes) -> None:
        warn(message.decode(errors="backslashreplace"))

    def _start(
        self, command: str, arguments: list[str], script: str, on_warning: Callable[[str], None]
    ) -> Child:
        child = Child(
            ["-", *arguments],
            Messages(shows_sql=False, on_warning=on_warning),
            gives_rows=True,
            sql=script.encode(),
            folder=self._folder,
            command=command,
        )
        with self._lock:
            self._children.add(child)
        return child

    def path_in(self, rows: object) -> str | None:
        """The path as a script would have to write it, or None if `rows` is no path."""
        if not is_path(rows):
            return None
        path = os.fsdecode(rows)
        try:
            path.encode()
        except UnicodeEncodeError:
            raise usage_error(f"the path {path!r} is not UTF-8") from None
        if self._folder is None or "://" in path or os.path.isabs(path):
            return path
        return os.path.join(os.path.relpath(os.curdir, self._folder), path)

    def cancel(self) -> None:
        """Wakes the calls that wait for rows."""
        with self._lock:
            children = list(self._children)
        for child in children:
            child.cancel()


def _cache_folder(cache: Path) -> bytes:
    """The query may outlive the working directory."""
    path = os.fsencode(cache)
    if not path or b"\0" in path or b"://" in path:
        raise usage_error("`cache` takes a folder of this machine")
    return os.path.abspath(path)
