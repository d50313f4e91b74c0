"""Machine code that the command line keeps between runs."""

import os
import stat

import pytest

QUERY = ["-c", "SELECT k * 2, upper(s) FROM 'f.csv' WHERE k > 1"]


@pytest.fixture
def run(tenon):
    tenon.write("f.csv", "k,s\n1,a\n2,b\n")
    unset = ("TENON_CODE_CACHE", "XDG_CACHE_HOME", "HOME")
    others = {name: value for name, value in os.environ.items() if name not in unset}

    def checked(**variables):
        assert tenon.quiet_rows(*QUERY, env={**others, **variables}) == ["4,B"]

    return checked


def entries(folder):
    """Each entry is written anew under another inode."""
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("variable", "below"),
    [("TENON_CODE_CACHE", ""), ("XDG_CACHE_HOME", "tenon/code"), ("HOME", ".cache/tenon/code")],
)
def test_a_second_run_finds_the_code_in_a_private_folder(tenon, run, variable, below):
    folder = tenon / "a/b" / below
    run(**{variable: str(tenon / "a/b")})
    written = entries(folder)
    assert written
    for path in (folder, *folder.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    run(**{variable: str(tenon / "a/b")})
    assert entries(folder) == written


DAMAGE = {
    "empty": lambda entry: b"",
    "cut": lambda entry: entry[: len(entry) // 2],
    "one bit": lambda entry: entry[:200] + bytes([entry[200] ^ 1]) + entry[201:],
    "longer": lambda entry: entry + b"x",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_replaced(tenon, run, damage):
    run(TENON_CODE_CACHE="code")
    whole = {path: path.read_bytes() for path in (tenon / "code").iterdir()}
    for path, entry in whole.items():
        path.write_bytes(DAMAGE[damage](entry))
    run(TENON_CODE_CACHE="code")
    assert {path: path.read_bytes() for path in whole} == whole


def test_the_code_of_another_query_is_not_taken_for_this_one(tenon, run):
    run(TENON_CODE_CACHE="code")
    (own,) = (tenon / "code").iterdir()
    other_query = QUERY[1].replace("* 2", "* 3")
    assert tenon.rows("-c", other_query, env={**os.environ, "TENON_CODE_CACHE": "code"}) == ["6,B"]
    (other,) = set((tenon / "code").iterdir()) - {own}
    other.replace(own)
    run(TENON_CODE_CACHE="code")


def test_nothing_is_kept_where_it_is_off_or_not_private_or_cannot_be(tenon, run):
    (tenon / "open").mkdir()
    (tenon / "open").chmod(0o755)
    for setting in ("off", "open", "f.csv", "f.csv/below"):
        run(TENON_CODE_CACHE=setting, HOME=str(tenon.folder))
    run()
    assert tenon.names() == ["f.csv", "open"]
    assert not entries(tenon / "open")


@pytest.mark.parametrize(("before", "after"), [(999, 1000), (1000, 500)])
def test_the_oldest_entries_go_when_there_are_too_many(tenon, run, before, after):
    (tenon / "code").mkdir(0o700)
    for number in range(before):
        os.utime(tenon.write(f"code/{number}.tenon-code", ""), (number, number))
    os.utime(tenon.write("code/notes.txt", ""), (0, 0))
    run(TENON_CODE_CACHE="code")
    names = entries(tenon / "code")
    assert len(names) == after + 1
    assert {"notes.txt", f"{before - 1}.tenon-code"} <= set(names)
