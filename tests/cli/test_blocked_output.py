"""A signal while the reader of an output stands still, or is slow."""

import fcntl
import os
import pty
import select
import signal
import socket
import time

import pytest
from harness import PATIENCE, read_line, wait_until

ROWS = 60_000
SQL = """
CREATE STREAM o (id BIGINT, s VARCHAR) WITH (path = 'o.csv'); CREATE TABLE u (id BIGINT);
INSERT INTO u VALUES (-1);
SELECT o.id, s, {} AS n FROM o LEFT JOIN u ON o.id = u.id"""
JOB = ["run", "-c", SQL.format("1")]


@pytest.fixture(autouse=True)
def files(tenon):
    tenon.write("o.csv", "id,s\n" + "".join(f"{i},{i * 7919:x}z\n" for i in range(ROWS)))


@pytest.fixture
def fifo(tenon):
    """The reading end of the FIFO `fifo`, which holds one page."""
    os.mkfifo(tenon / "fifo")
    with open(os.open(tenon / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
        yield reader


def await_bytes(reader):
    assert select.select([reader], [], [], PATIENCE)[0]


def terminate(process):
    process.terminate()
    return process.wait(PATIENCE)


def has_signal(process, field, number):
    """Whether a mask of /proc, such as that of the caught signals, holds this one."""
    with open(f"/proc/{process.pid}/status") as status:
        mask = next(line for line in status if line.startswith(field)).split()[1]
    return int(mask, 16) >> (number - 1) & 1


@pytest.mark.parametrize(
    ("form", "threads"),
    [("csv", "1"), ("ndjson", "4"), ("table", "2"), ("parquet", "2"), ("arrow", "2")],
)
def test_a_signal_ends_a_run_whose_fifo_is_not_read(tenon, fifo, form, threads):
    process = tenon.start(*JOB, "-o", "fifo", "--format", form, "--threads", threads)
    await_bytes(fifo)
    assert terminate(process) == 143
    assert tenon.names() == ["fifo", "o.csv"]


def socket_pair():
    return [end.detach() for end in socket.socketpair()]


@pytest.mark.parametrize("connect", [os.pipe, pty.openpty, socket_pair])
def test_no_checkpoint_claims_rows_that_standard_output_did_not_take(tenon, connect):
    ours, theirs = connect()
    job = [*JOB, "--format", "csv", "--checkpoint", "state", "--checkpoint-interval", "1h"]
    process = tenon.start(*job, "--follow", stdout=theirs)
    await_bytes(ours)
    assert terminate(process) == 143
    assert b"nothing reads standard output" in process.stderr.read()
    assert os.get_blocking(theirs)
    os.close(ours)
    os.close(theirs)
    assert os.listdir(tenon / "state") == ["lock"]
    assert len(tenon.rows(*job[1:])) == ROWS


@pytest.mark.parametrize("option", ["--rejects", "--misses", "--record"])
def test_a_signal_ends_a_run_whose_log_is_not_read(tenon, fifo, option):
    sql = SQL.format("CAST(s AS INTEGER)" if option == "--rejects" else "1")
    process = tenon.start("run", "-c", sql, "-o", "out.csv", option, "fifo")
    await_bytes(fifo)
    assert terminate(process) == 143
    assert tenon.names() == ["fifo", "o.csv"]


@pytest.mark.parametrize("option", ["--output", "--record", "--metrics"])
def test_a_signal_ends_the_wait_for_a_fifo_to_be_opened(tenon, option):
    os.mkfifo(tenon / "fifo")
    output = [] if option == "--output" else ["-o", "out.csv"]
    process = tenon.start(*JOB, *output, option, "fifo")
    wait_until(lambda: has_signal(process, "SigCgt", signal.SIGTERM))
    assert terminate(process) == 143
    assert tenon.names() == ["fifo", "o.csv"]


def test_a_full_standard_error_does_not_hold_a_stop_up(tenon, fifo):
    tenon.write("o.csv", "id,s\n1,a\nbad,b\n")
    with open(tenon / "fifo", "wb", buffering=0) as full:
        full.write(b"x" * 4096)
        process = tenon.start(*JOB, "--follow", "-o", "out.csv", "--rejects", "bad", stderr=full)
    wait_until(lambda: tenon.read("bad"))
    assert terminate(process) == 0
    assert tenon.read("out.csv") == "id,s,n\n1,a,1\n"


def test_a_slow_reader_gets_every_row_up_to_the_checkpoint(tenon, fifo):
    job = [*JOB, "--format", "csv", "--checkpoint", "state"]
    process = tenon.start(*job, "--follow", "-o", "fifo")
    taken = read_line(fifo).encode() + b"\n"
    process.terminate()
    # For longer than a reader may stand still, and never a whole page.
    for _ in range(30):
        await_bytes(fifo)
        taken += fifo.read(1)
        time.sleep(0.1)
    os.set_blocking(fifo.fileno(), True)
    taken += fifo.readall()
    assert process.wait(PATIENCE) == 0
    lines = taken.decode().splitlines()[1:] + tenon.rows(*job[1:])
    assert [int(line.split(",")[0]) for line in lines] == list(range(ROWS))


@pytest.mark.parametrize("first", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM])
def test_a_second_signal_kills(tenon, first, second):
    process = tenon.start(*JOB, "--follow")
    await_bytes(process.stdout)
    process.send_signal(first)
    wait_until(lambda: not has_signal(process, "ShdPnd", first))
    process.send_signal(second)
    assert process.wait(PATIENCE) in (-first, -second)
