"""Reads files and URLs for a compiled query, whose library opens none."""

from __future__ import annotations

import os
import threading
import weakref

import pyarrow as pa

from tenon._child import Child, Rows
from tenon._errors import usage_error
from tenon._messages import Messages
from tenon._paths import is_path


class Opener:
    """`folder` is that of the script's file, to which the paths in it are relative."""

    def __init__(self, folder: str | None, threads: int) -> None:
        self._folder = folder
        self._arguments = ["-", "--format=arrow", f"--threads={threads}"]
        self._children: weakref.WeakSet[Child] = weakref.WeakSet()
        self._lock = threading.RLock()

    def __call__(self, name: str, script: str) -> pa.RecordBatchReader:
        """As tenon_open_fn."""
        messages, sql = Messages(shows_sql=False), script.encode()
        child = Child(self._arguments, messages, gives_rows=True, sql=sql, folder=self._folder)
        with self._lock:
            self._children.add(child)
        return Rows(child)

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
