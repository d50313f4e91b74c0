"""Followed files give each row once, whatever becomes of them, or the loss is reported."""

import os
import random
import resource
from contextlib import nullcontext

import pytest
from following import Follower, Log
from harness import wait_until

CHECKPOINT = ["--checkpoint", "state"]


def assert_each_row_once(job, log):
    job.wait_for(log.count)
    # A repeated row would come before this one.
    log.write(1)
    wait_until(lambda: log.count - 1 in job.numbers())
    job.stop()
    assert sorted(job.numbers()) == list(range(log.count))


@pytest.mark.parametrize("path", ["app.log", "app.log*"])
@pytest.mark.parametrize("meanwhile", ["paused", "stopped"])
@pytest.mark.parametrize("compresses", [False, True])
@pytest.mark.parametrize("rotate", [Log.rename, Log.copy_and_truncate])
def test_rotations_that_were_not_seen_lose_nothing(tenon, rotate, compresses, meanwhile, path):
    log = Log(tenon, "csv")
    log.write(100)
    job = Follower(tenon, path, *CHECKPOINT).start()
    job.wait_for(100)
    with getattr(job, meanwhile)():
        for _ in range(2):
            log.write(10)
            rotate(log)
            if compresses:
                log.compress()
        log.write(10)
    assert_each_row_once(job, log)
    assert job.numbers() == sorted(job.numbers()) and job.said() == ""


def test_a_writer_may_go_on_with_the_renamed_file(tenon):
    log = Log(tenon, "json")
    log.write(5)
    job = Follower(tenon, "app.log").start()
    job.wait_for(5)
    log.rename()
    log.write(5)
    job.wait_for(10)
    log.write(5, tenon / "app.log.1")
    assert_each_row_once(job, log)


def test_a_line_may_be_finished_long_after_the_rename(tenon):
    tenon.write("app.log", "n\n1\n2")
    job = Follower(tenon, "app.log").start()
    job.wait_for(1)
    (tenon / "app.log").rename(tenon / "app.log.1")
    tenon.write("app.log", "")
    wait_until(lambda: "the last line of app.log.1 has no line end" in job.said())
    tenon.append("app.log.1", "34\n")
    job.wait_for(2)
    assert job.numbers() == [1, 234]


def test_a_copy_may_go_to_another_folder(tenon):
    log = Log(tenon, "json")
    log.write(5)
    job = Follower(tenon, "**/app.log*").start()
    job.wait_for(5)
    tenon.write("old/app.log.1", tenon.read("app.log"))
    # Its row shows that the copy has been seen beside its original.
    log.write(1, tenon / "old/app.log-other")
    job.wait_for(6)
    os.truncate(log.path, 0)
    assert_each_row_once(job, log)


def test_a_crash_does_not_make_a_rotated_file_an_old_one(tenon):
    log = Log(tenon, "json")
    log.write(5)
    job = Follower(tenon, "app.log", *CHECKPOINT, "--checkpoint-interval", "1h").start()
    wait_until((tenon / "state/checkpoint").exists)
    log.write(5)
    log.rename()
    log.write(5)
    job.wait_for(15)
    job.process.kill()
    job.process.wait()
    assert_each_row_once(job.start(), log)


def test_whole_objects_need_no_line_end_and_a_folder_no_first_file(tenon):
    (tenon / "in").mkdir()
    job = Follower(tenon, "in", *CHECKPOINT).start()
    wait_until(lambda: "no file matches in yet" in job.said())
    tenon.write("in/a.json", '{"n":1}')
    tenon.write("in/b.json", '{"n":2}\n{"n":3,"s":{}')
    job.wait_for(2)
    with job.stopped():
        tenon.append("in/a.json", '\n{"n":4}')
        tenon.append("in/b.json", "}")
    job.wait_for(4)
    job.stop()
    assert sorted(job.numbers()) == [1, 2, 3, 4]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_copy_under_an_unrelated_name_is_reported(tenon, extension):
    (tenon / "d").mkdir()
    tenon.ok("run", "-c", "SELECT 1 AS n", "-o", f"d/a.{extension}")
    job = ["run", "-c", "SELECT * FROM 'd'", *CHECKPOINT, "-o", "out.csv"]
    tenon.ok(*job)
    tenon.ok("run", "-c", "SELECT 1 AS n", "-o", f"d/b.{extension}")
    (tenon / f"d/a.{extension}").unlink()
    assert f"d/b.{extension} is taken for a copy of d/a.{extension}" in tenon.ok(*job).stderr
    assert tenon.read("out.csv") == "n\n1\n"


def test_generations_from_before_the_job_are_not_part_of_a_plain_path(tenon):
    tenon.write("app.log.1", '{"n":-1}\n')
    log = Log(tenon, "json")
    log.write(5)
    job = Follower(tenon, "app.log").start()
    job.wait_for(5)
    log.rename()
    log.compress()
    assert_each_row_once(job, log)


def test_files_of_equal_text_are_each_read(tenon):
    for name in ["a.log", "b.log"]:
        tenon.write(name, '{"n":1}\n')
    job = Follower(tenon, "*.log").start()
    job.wait_for(2)
    tenon.write("c.log", '{"n":1}\n')
    job.wait_for(3)
    job.stop()
    assert job.numbers() == [1, 1, 1]


@pytest.mark.parametrize("extension", ["ndjson", "parquet", "arrow"])
@pytest.mark.parametrize("meanwhile", ["paused", "stopped"])
def test_files_come_and_go(tenon, extension, meanwhile):
    def add(folder, number):
        (tenon / folder).mkdir(exist_ok=True)
        tenon.ok("run", "-c", f"SELECT {number} AS n", "-o", f"{folder}/{number}.{extension}")

    add("d", 1)
    add("d", 3)
    job = Follower(tenon, "d", *CHECKPOINT).start()
    job.wait_for(2)
    with getattr(job, meanwhile)():
        (tenon / f"d/1.{extension}").unlink()
        (tenon / f"d/3.{extension}").rename(tenon / f"d/0.{extension}")
        add("d", 2)
    job.wait_for(3)
    add("d/later", 4)
    job.wait_for(4)
    job.stop()
    assert (job.numbers(), job.said()) == ([1, 3, 2, 4], "")


def test_a_parquet_file_is_read_when_it_is_complete(tenon):
    for number in (1, 2):
        tenon.ok("run", "-c", f"SELECT {number} AS n", "-o", f"{number}.parquet")
    whole = (tenon / "2.parquet").read_bytes()
    tenon.write("2.parquet", whole[:50])
    job = Follower(tenon, "*.parquet").start()
    job.wait_for(1)
    with open(tenon / "2.parquet", "ab") as file:
        file.write(whole[50:])
    job.wait_for(2)
    job.stop()
    assert job.numbers() == [1, 2]


def test_a_loss_is_reported_with_its_size(tenon):
    tenon.write("a.log", '{"n":1}\n{"n":22')
    tenon.write("b.log", '{"n":3}\n')
    job = Follower(tenon, "*.log", *CHECKPOINT).start()
    job.wait_for(2)
    with job.stopped():
        (tenon / "a.log").unlink()
    wait_until(lambda: "rows are lost: at least 7 bytes of a.log" in job.said())


def test_a_file_that_was_emptied_without_a_copy_is_reported(tenon):
    log = Log(tenon, "json")
    log.write(5)
    job = Follower(tenon, "app.log", *CHECKPOINT).start()
    job.wait_for(5)
    with job.stopped():
        os.truncate(log.path, 0)
        log.write(1)
    assert_each_row_once(job, log)
    assert "app.log was emptied or replaced" in job.said()


def test_more_files_than_descriptors_are_followed(tenon):
    for number in range(400):
        tenon.write(f"d/{number:03}.csv", f"n\n{number}\n")
    job = Follower(tenon, "d/*.csv")
    job.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    job.wait_for(400)
    for number in range(400):
        tenon.append(f"d/{number:03}.csv", f"{400 + number}\n")
    job.wait_for(800)
    job.stop()
    assert sorted(job.numbers()) == list(range(800))


def change_at_random(rng, log):
    for _ in range(rng.randint(1, 4)):
        log.write(rng.choice([0, 1, 3, 400]))
        rng.choice([log.rename, log.copy_and_truncate, log.compress])()


@pytest.mark.parametrize("seed", range(int(os.environ.get("ROTATION_SEEDS", 12))))
def test_random_rotations_and_restarts_give_each_row_once(tenon, seed):
    rng = random.Random(seed)
    log = Log(tenon, rng.choice(["csv", "json"]))
    log.write(2)
    job = Follower(tenon, rng.choice(["app.log", "app.log*"]), *CHECKPOINT).start()
    job.wait_for(log.count)
    for _ in range(6):
        with rng.choice([nullcontext, nullcontext, job.paused, job.stopped])():
            # Retention takes only what has been read.
            if rng.random() < 0.4:
                log.delete_oldest()
            change_at_random(rng, log)
            log.write(1)
        job.wait_for(log.count)
    assert_each_row_once(job, log)
    assert "rows are lost:" not in job.said()
