"""--cache: its files, when they are damaged, shared, old, or cannot be written."""

import ctypes
import fcntl
import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import time

import pytest
from harness import PATIENCE, read_line, wait_until
from table_caches import CACHE, LOOKUP, entries, is_hit, write_lookup

ROWS = ["1,one", "2,two"]
MINUTE, DAY = 60, 86_400


@pytest.fixture
def cached(tenon):
    """The files of the inferred columns and of the table."""
    write_lookup(tenon)
    assert tenon.quiet_rows(*LOOKUP, *CACHE) == ROWS
    return sorted(entries(tenon), key=lambda path: path.stat().st_size)


@pytest.fixture
def large(tenon):
    """A table that is large enough to be spared the checksum."""
    tenon.write("d.csv", "k,v\n" + "".join(f"{n},{n:01000}\n" for n in range(20_000)))
    tenon.write("e.csv", "k\n10000\n")
    return [f"10000,{10_000:01000}"]


def largest_entry(tenon):
    return max(entries(tenon), key=lambda path: path.stat().st_size)


def change(path, edit):
    """In place, and with the time that it had."""
    before = path.stat()
    path.chmod(0o600)
    path.write_bytes(edit(bytearray(path.read_bytes())))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flipped(place):
    def flip(data):
        data[place] ^= 1 << place % 8
        return data

    return flip


def test_a_flipped_bit_anywhere_has_the_file_built_again(tenon, cached):
    for path in cached:
        size = path.stat().st_size
        for place in [*range(0, size, size // 12), size - 9, size - 1]:
            change(path, flipped(place))
            done = tenon.ok("run", *LOOKUP, *CACHE)
            assert done.stdout.split()[1:] == ROWS
            # A file whose version is damaged passes for a stale one.
            assert ("it is damaged" in done.stderr) != (size - 72 <= place < size - 8)
            assert stat.S_IMODE(path.stat().st_mode) == 0o400
    assert is_hit(tenon, *LOOKUP)


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[: len(data) // 2],
        lambda data: data[-72:],
        lambda data: data[64:],
        lambda data: bytes(64) + data,
        lambda data: data + data,
        lambda data: bytes(len(data)),
    ],
)
def test_a_file_of_another_length_is_built_again(tenon, cached, edit):
    for path in cached:
        change(path, edit)
    assert tenon.rows(*LOOKUP, *CACHE) == ROWS
    assert all(stat.S_IMODE(path.stat().st_mode) == 0o400 for path in cached)


def test_the_file_of_another_entry_is_not_taken(tenon, cached):
    columns, table = cached
    columns.rename(table)
    assert tenon.quiet_rows(*LOOKUP, *CACHE) == ROWS


def test_a_large_file_that_has_passed_is_checked_again_once_it_is_written_to(tenon, large):
    assert tenon.quiet_rows(*LOOKUP, *CACHE) == large
    table = largest_entry(tenon)
    assert table.with_suffix(".tenon-used").read_text()
    change(table, lambda data: data.replace(b"010000", b"099999"))
    assert tenon.warns("it is damaged", *LOOKUP, *CACHE) == large


def test_a_large_file_is_checked_again_when_it_comes_from_the_disk(tenon, large):
    tenon.rows(*LOOKUP, *CACHE)
    table = largest_entry(tenon)
    sql = "CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); " + LOOKUP[1]

    def share_touched():
        """By a job that has looked up one row."""
        job = tenon.start("run", "-c", sql, "--stream", "e=-", *LOOKUP[4:], *CACHE)
        job.stdin.write(b'{"k":10000}\n')
        assert [read_line(job.stdout), read_line(job.stdout)][1:] == large
        with open(f"/proc/{job.pid}/smaps") as maps:
            kilobytes = re.search(r"tenon-table\n.*?Rss: +(\d+)", maps.read(), re.DOTALL)[1]
        tenon.close()
        return int(kilobytes) * 1024 / table.stat().st_size

    assert share_touched() < 0.6
    with open(table, "rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if subprocess.check_output(["stat", "-f", "-c%T", table]).strip() == b"tmpfs":
        pytest.skip("its pages have no disk to go to")
    assert share_touched() >= 1
    assert share_touched() < 0.6


def test_only_its_user_can_read_the_cache(tenon):
    write_lookup(tenon)
    tenon.rows(*LOOKUP, "--cache", "new/cache/", umask=0)
    paths = [tenon / "new/cache", *(tenon / "new/cache").iterdir()]
    assert len(paths) > 2 and not any(path.stat().st_mode & 0o077 for path in paths)


@pytest.mark.parametrize("mode", [0o420, 0o402])
def test_a_file_that_others_can_write_is_not_trusted(tenon, cached, mode):
    cached[1].chmod(mode)
    assert tenon.warns("not a file that this user alone can write", *LOOKUP, *CACHE) == ROWS
    assert is_hit(tenon, *LOOKUP)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("../d.csv")])
def test_what_is_no_file_in_the_place_of_an_entry_is_passed_over(tenon, cached, make):
    cached[1].unlink()
    make(cached[1])
    assert tenon.rows(*LOOKUP, *CACHE) == ROWS
    assert tenon.read("d.csv") == "k,v\n1,one\n2,two\n"


def test_a_folder_that_cannot_be_made_gives_one_warning(tenon):
    write_lookup(tenon)
    done = tenon.ok("run", *LOOKUP, "--cache", "d.csv/cache")
    assert done.stdout.split()[1:] == ROWS
    assert done.stderr == "warning: cannot write to the cache d.csv/cache: Not a directory\n"


def heed_permissions():
    """Takes from root the right to write anywhere. For any other user it fails."""
    pr_capbset_drop, cap_dac_override = 24, 1
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


def test_a_folder_that_is_read_only_serves_what_it_has(tenon, cached):
    (tenon / "cache").chmod(0o500)
    assert is_hit(tenon, *LOOKUP, preexec_fn=heed_permissions)
    tenon.write("d.csv", "k,v\n1,new\n")
    rows = tenon.warns("Permission denied", *LOOKUP, *CACHE, preexec_fn=heed_permissions)
    assert rows == ["1,new", "2,"]
    (tenon / "cache").chmod(0o700)


def test_a_write_that_fails_midway_leaves_nothing(tenon, large):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5 << 20, 5 << 20))

    assert (
        tenon.warns("cannot write to the cache", *LOOKUP, *CACHE, preexec_fn=limit_files) == large
    )
    assert sum(path.stat().st_size for path in (tenon / "cache").iterdir()) < 10_000


def test_processes_that_start_together_build_once(tenon, large):
    jobs = [tenon.start("explain", *LOOKUP, *CACHE) for _ in range(4)]
    plans = [job.communicate(timeout=PATIENCE)[0].decode() for job in jobs]
    assert sum("; built, and cached" in plan for plan in plans) == 1
    assert sum("; from the cache" in plan for plan in plans) == 3


@pytest.mark.parametrize("is_stopped", [False, True])
def test_a_wait_for_another_builder_ends_with_that_or_with_a_signal(tenon, cached, is_stopped):
    cached[1].unlink()
    lock = tenon / f"cache/{os.geteuid()}-lock"

    def has_tried(job):
        with open(f"/proc/{job.pid}/status") as status:
            sleeps = next(line for line in status if line.startswith("voluntary_ctxt_switches"))
        return int(sleeps.split()[1]) > 50

    with open(lock, "w") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        job = tenon.start("run", *LOOKUP, *CACHE)
        wait_until(lambda: has_tried(job))
        if is_stopped:
            job.send_signal(signal.SIGTERM)
            assert job.wait(PATIENCE) != 0
        assert not cached[1].exists()
    assert job.communicate(timeout=PATIENCE)[0].decode().split()[1:] == ([] if is_stopped else ROWS)


def test_a_job_goes_on_when_its_cache_is_removed(tenon, large):
    sql = "CREATE STREAM e (k BIGINT) WITH (format = 'ndjson'); " + LOOKUP[1]
    job = tenon.start("run", "-c", sql, "--stream", "e=-", *LOOKUP[4:], *CACHE)
    job.stdin.write(b'{"k":-1}\n')
    assert [read_line(job.stdout), read_line(job.stdout)] == ["k,v", "-1,"]
    shutil.rmtree(tenon / "cache")
    job.stdin.write(b'{"k":10000}\n')
    assert [read_line(job.stdout)] == large


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)
    return path


def test_what_is_old_goes_when_a_table_is_written(tenon, cached):
    def leave(name, seconds):
        return age(tenon.write(f"cache/{name}", "x"), seconds)

    own = f"{os.geteuid()}-"
    going = [
        leave(own + "a.tenon-table", 8 * DAY),
        leave(own + "a.tenon-used", 8 * DAY),
        leave(own + "b.1.tenon-draft", 11 * MINUTE),
    ]
    staying = [
        leave(own + "c.tenon-table", 8 * DAY),
        leave(own + "c.tenon-used", 6 * DAY),
        leave(own + "d.1.tenon-draft", 9 * MINUTE),
        leave(own + "notes.txt", 99 * DAY),
        leave(f"{os.geteuid() + 1}-e.tenon-table", 99 * DAY),
    ]
    for path in cached:
        staying += [age(path, 8 * DAY), leave(path.stem + ".tenon-used", 8 * DAY)]
    assert is_hit(tenon, *LOOKUP)
    assert not is_hit(tenon, "-c", LOOKUP[1] + " WHERE v > ''", *LOOKUP[2:])
    assert [path for path in going + staying if path.exists()] == staying


def test_the_least_used_go_while_the_cache_takes_more_than_is_left(tenon):
    write_lookup(tenon)
    left = shutil.disk_usage(tenon.folder).free

    def leave(name, seconds):
        """It has holes, and so takes no room."""
        path = tenon.write(f"cache/{os.geteuid()}-{name}.tenon-table", "")
        os.truncate(path, left // 2 + left // 10)
        return age(path, seconds)

    older, newer = leave("a", 2 * DAY), leave("b", DAY)
    tenon.rows(*LOOKUP, *CACHE)
    assert not older.exists() and newer.exists()
