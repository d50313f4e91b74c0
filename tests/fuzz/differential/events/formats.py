"""Calls of printf and format, as templates."""

from ..summaries.choices import Choices

BETWEEN = ("", "", " ", "-", "é: ")
WIDTHS = ("", "", "1", "5", "12", "24")
PRECISIONS = ("", "", ".0", ".1", ".3", ".12")
# The conversions that suit each kind.
PRINTF = {"int": "ddiuxXo", "long": "ddiuxXo", "modest": "ffeg", "dec": "feg", "text": "s"}
FORMAT = {"int": "ddxXob", "long": "ddxXob", "modest": "ffegEG", "dec": "feg", "text": "s"}
# Each is shown as its text.
OTHER_KINDS = ("bool", "date", "tz", "ns", "clock", "json", "ints", "pair")
KINDS = ("int", "long", "long", "modest", "modest", "modest", "dec", "text", "text", "other")


def _some(choices: Choices, flags: str) -> str:
    return "".join(flag for flag in flags if choices.chance(18))


def _precision(choices: Choices, kind: str, letter: str, flags: str) -> str:
    """DuckDB is erratic when asked for no significant digits, or for a point without decimals."""
    precision = choices.pick(PRECISIONS) if kind in ("modest", "dec", "text") else ""
    return ".2" if precision == ".0" and (letter in "gG" or "#" in flags) else precision


def _conversion(choices: Choices, kind: str, position: str) -> str:
    letter = choices.pick(PRINTF.get(kind, "s"))
    flags = _some(choices, "-" if letter == "s" else "-+0 #")
    grouping = _some(choices, ",") if letter in "df" else ""
    width = choices.pick(WIDTHS)
    return f"%{position}{flags}{grouping}{width}{_precision(choices, kind, letter, flags)}{letter}"


def _field(choices: Choices, kind: str, position: str) -> str:
    if choices.chance(25):
        return f"{{{position}}}"
    letter = choices.pick(("", *FORMAT.get(kind, "")))
    spec = choices.pick(("", "", "", "<", ">", "^", "*<", "_^", "0>"))
    is_number = kind in ("int", "long", "modest", "dec")
    if is_number:
        spec += choices.pick(("", "", "", "+", " ", "-", "," * (letter in "df")))
        spec += _some(choices, "#0")
    spec += choices.pick(WIDTHS)
    return f"{{{position}:{spec}{_precision(choices, kind, letter, spec)}{letter}}}"


def call(choices: Choices, name: str) -> tuple[str, str]:
    """The format, and the template of the other arguments."""
    parts = choices.several(1, 3)
    kinds = [part.pick(KINDS) for part in parts]
    is_numbered = choices.chance(15)
    pieces = []
    for index, (part, kind) in enumerate(zip(parts, kinds, strict=True)):
        if name == "printf":
            pieces.append(_conversion(part, kind, f"{index + 1}$" if is_numbered else ""))
        else:
            pieces.append(_field(part, kind, str(index) if is_numbered else ""))
    between = choices.pick((*BETWEEN, "%%" if name == "printf" else "{{}}"))
    text = between.join(pieces[::-1] if is_numbered else pieces)
    arguments = [f"${choices.pick(OTHER_KINDS) if kind == 'other' else kind}" for kind in kinds]
    if name == "printf" and not is_numbered and choices.chance(8):
        text, arguments = f"{text}%{choices.pick(WIDTHS)}c", [*arguments, "($int % 9 + 70)"]
    return text, ", ".join(arguments)
