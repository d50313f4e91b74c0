"""The command's standard error as warnings and exceptions."""

from __future__ import annotations

import inspect
import logging
import re
import signal
import warnings
from collections import deque
from collections.abc import Callable

from tenon._errors import Error, InputWarning, make_error

# A message goes on in its hint, and an error in the place that it underlines.
_BETWEEN_MESSAGES = re.compile(r"\n(?=warning: |note: |error\[)")
_ERROR = re.compile(r"error\[(\w+)\]: ")
_PLACE = re.compile(r"^ +--> .*\n.*\n.*\n", re.MULTILINE)
# It ends the first line of a live job's message.
_TIME = re.compile(r" \[\d{4}-\d\d-\d\dT[\d:.]+Z\]$", re.MULTILINE)
_STOPPED = {-signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGINT, 128 + signal.SIGTERM}
_OTHERS_KEPT = 20


class Messages:
    """Without `shows_sql`, an error does not quote the script, which the user has not written.

    `on_warning` hears the warnings, which are otherwise raised as Python's.
    """

    def __init__(self, shows_sql: bool, on_warning: Callable[[str], None] | None = None) -> None:
        self._shows_sql = shows_sql
        self._on_warning = on_warning or warn
        self._partial_line = b""
        self._error = ""
        # Such as the words of the dynamic linker.
        self._others: deque[str] = deque(maxlen=_OTHERS_KEPT)

    def take(self, piece: bytes) -> None:
        lines, newline, self._partial_line = (self._partial_line + piece).rpartition(b"\n")
        if not newline:
            return
        text = _TIME.sub("", lines.decode(errors="backslashreplace"))
        for message in _BETWEEN_MESSAGES.split(text):
            if message.startswith("warning: "):
                self._on_warning(message.removeprefix("warning: "))
            elif message.startswith("note: "):
                logging.getLogger("tenon").info(message.removeprefix("note: "))
            elif self._error or _ERROR.match(message):
                self._error += message + "\n"
            else:
                self._others.append(message)

    def has_error(self) -> bool:
        return bool(self._error)

    def error(self, status: int) -> Error:
        """Why the command ended with `status`, which is negative for a signal."""
        if found := _ERROR.match(self._error):
            text = self._error if self._shows_sql else _PLACE.sub("", self._error)
            # SQL that was given as text has come to the command as its standard input.
            return make_error(found[1], text.replace(" --> -:", " --> query:").rstrip("\n"))
        if status in _STOPPED:
            return make_error("cancelled", "error[cancelled]: a signal stopped the tenon command")
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        lines = [f"error[internal]: the tenon command ended with {how}", *self._others]
        return make_error("internal", "\n".join(lines))


def warn(text: str) -> None:
    warnings.warn(text, InputWarning, stacklevel=_level_of_caller())


def _level_of_caller() -> int:
    """The `stacklevel` of the nearest function outside this package and pyarrow."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") in ("tenon", "pyarrow"):
        level, frame = level + 1, frame.f_back
    return level
