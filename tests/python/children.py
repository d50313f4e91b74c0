"""A folder to work in, and a watch on the processes that the package starts."""

import os
import signal
import stat
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import wait_until


def children(pid="self"):
    """Their ids, zombies included."""
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            found += map(int, (task / "children").read_text().split())
        except (FileNotFoundError, ProcessLookupError):
            continue
    return found


def is_read_by_a_child(path):
    """Until it has started, a child also holds what we have open, for writing."""
    descriptors = (link for pid in children() for link in Path(f"/proc/{pid}/fd").iterdir())
    try:
        return any(
            link.samefile(path) and not link.lstat().st_mode & stat.S_IWUSR for link in descriptors
        )
    except OSError:
        return False


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The current one. No test may leave a child behind."""
    monkeypatch.chdir(tmp_path)
    before = children()
    yield tmp_path
    assert children() == before


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@contextmanager
def interrupted_when(condition):
    """The block must raise KeyboardInterrupt, for a SIGINT that comes once `condition` holds."""

    def interrupt():
        wait_until(lambda: has_ended.is_set() or condition())
        if not has_ended.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    has_ended = threading.Event()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            thread.start()
            yield
    finally:
        has_ended.set()
        thread.join()
        signal.signal(signal.SIGINT, previous)
