"""Telling paths from rows and from SQL."""

from __future__ import annotations

import codecs
import os
from typing import TypeGuard

from tenon._errors import Error

# A file, a folder, a glob or a URL.
Path = str | os.PathLike[str]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def is_script_file(script: Path) -> bool:
    """A str is SQL, unless it ends in .sql and is one word or names a file."""
    if not isinstance(script, str):
        return True
    return script.lower().endswith(".sql") and (len(script.split()) == 1 or os.path.isfile(script))


def read_script(script: Path) -> tuple[bytes, str | None]:
    """Its SQL, and the folder of its file if it has one."""
    if isinstance(script, str) and not is_script_file(script):
        return script.encode(errors="surrogatepass"), None
    path = os.fspath(script)
    try:
        with open(path, "rb") as file:
            sql = file.read().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise Error(f"error[io]: cannot read {path!r}: {error.strerror}", "io") from error
    return sql, os.path.realpath(os.path.dirname(path))
