"""JSON texts, and paths that often find something in them."""

import re
from random import Random

from ..values import options

KEYS = (*"aaaabbbc", "A", "a.b", "", "é", "0", "a/b", r"\u0061", "a b", "*")
COMMON = options('0|1|2|-1|7|1.5|true|false|null|null|"a"|"b"|"12"|""')
NUMBERS = options("""
    -0.0|0.0|1.0|1.50|2.5|1e2|1E+2|1e-7|1.5e300|1e21|1e20|0.000001|0.1|300|-129|2147483648
    9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809|5e-324
    18446744073709551615|18446744073709551616|123456789012345678901234567890|1e400|1e-400
    0.1234567890123456789|9007199254740993|NaN|Infinity|-Infinity|nan|inf|-inf""")
STRINGS = options(r"""
    "caf\u00e9"|"é"|"\ud83d\uddfc"|"🗼"|"\"q\""|"a\\b"|"a\/b"|"\n\t\b\f\r"|"\u0000"|"\u001f\u007f"
    "it's"|"a longer value, well past twelve bytes"|"true"|"1.5"|" 7 "|"null"|"NULL"|"[1, 2]"
    "{\"a\":1}"|"2026-03-08"|"2026-03-08 02:30:00"|"12:30:00"|"1 day"|"\u2028<&>"|"1e3" """)
MALFORMED = ("", " ", '"a\tb"', "\ufeff1") + options(r"""
    abc|{|[1|[,]|{,}|[1,,]|{"a"}|{"a":}|{a:1}|{'a':1}|01|1.|.5|+1|1e|-|0x1|1 2|[1]]|tru|True|NULL
    "a|"\x"|"\u12"|"\ud83d"|"\uddfc"|[1 2]|/*c*/1|1,|Infinit|-NaN|INFINITY|nanx|{"a":1}x""")
STEPS = (*[".a"] * 6, *[".b"] * 3, *["[0]"] * 3, "[1]", "[1]") + options("""
    .c|.A|."a"|."a.b"|.é|.0|."a b"|[2]|[9]|[#-1]|[#-2]|[-1]|[-3]|[#-0]|[#]""")
POINTER_STEPS = (*["/a"] * 4, "/b", "/b", "/0", "/0", "/1", "/", "/a~1b", "/a.b", "/-", "/01")
BARE_KEYS = ("a", "a", "b", "c", "A", "a.b", "é", "0", "a b", "", "a/b")


def _scalar(rng: Random) -> str:
    return rng.choice(rng.choice((COMMON, COMMON, NUMBERS, STRINGS)))


def _enclosed(rng: Random, brackets: str, members: list[str]) -> str:
    space = rng.choice(("", "", "", "", " ", "\n\t"))
    comma = "," if members and rng.random() < 0.04 else ""
    return f"{brackets[0]}{space}{f',{space}'.join(members)}{comma}{space}{brackets[1]}"


def array(rng: Random, depth: int = 2) -> str:
    return _enclosed(rng, "[]", [document(rng, depth - 1) for _ in range(rng.randrange(4))])


def _object(rng: Random, depth: int) -> str:
    keys = rng.choices(KEYS, k=rng.choice((0, 1, 2, 3, 3, 4)))
    if rng.random() < 0.85:
        keys = list(dict.fromkeys(keys))
    colon = rng.choice((":", ":", ": ", " : "))
    return _enclosed(rng, "{}", [f'"{key}"{colon}{document(rng, depth - 1)}' for key in keys])


def document(rng: Random, depth: int = 3) -> str:
    """DuckDB takes it as JSON."""
    if rng.random() < (1.0, 0.65, 0.5, 0.15)[depth]:
        return _scalar(rng)
    return _object(rng, depth) if rng.random() < 0.6 else array(rng, depth)


def raw_document(rng: Random) -> str:
    """It may be malformed."""
    text, form = document(rng), rng.random()
    if form < 0.1:
        return rng.choice(MALFORMED)
    if form < 0.16:  # The fault lies behind what a path finds.
        return f'{{"a":{text},"z":{rng.choice(MALFORMED)}}}'
    if form < 0.24:
        cut = rng.randrange(len(text))
        rest = rng.choice(("", text[cut + 1 :], rng.choice(',"\\]0') + text[cut:]))
        # Only to DuckDB is the `json_type` of -0 signed.
        return re.sub(r"-(0(?![.\de]))", r"\1", text[:cut] + rest)
    return rng.choice(("{}", "{}", "{}", " {}\n")).format(text)


def path(rng: Random) -> str:
    """To one value."""
    form, length = rng.random(), rng.choice((1, 1, 1, 1, 1, 2, 2, 2, 3, 0))
    if form < 0.7:
        return "$" + "".join(rng.choices(STEPS, k=length))
    if form < 0.85:
        return "".join(rng.choices(POINTER_STEPS, k=length))
    return rng.choice(BARE_KEYS)


def wildcard_path(rng: Random) -> str:
    steps = [rng.choice((".*", "[*]")), *rng.choices((*STEPS, *[".*", "[*]"] * 6, '."*"'), k=2)]
    steps = steps[: rng.choice((1, 1, 2, 2, 3))]
    return "$" + "".join(rng.sample(steps, len(steps)))
