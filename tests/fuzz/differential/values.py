"""SQL types and the values worth trying in them. A value is the text that casts to it."""

from functools import cache
from random import Random

INTEGER_RANGES = {
    "TINYINT": (-(2**7), 2**7 - 1),
    "SMALLINT": (-(2**15), 2**15 - 1),
    "INTEGER": (-(2**31), 2**31 - 1),
    "BIGINT": (-(2**63), 2**63 - 1),
    "UTINYINT": (0, 2**8 - 1),
    "USMALLINT": (0, 2**16 - 1),
    "UINTEGER": (0, 2**32 - 1),
    "UBIGINT": (0, 2**64 - 1),
}
DECIMAL_WIDTHS = (1, 3, 4, 5, 9, 10, 12, 17, 18, 19, 20, 28, 37, 38)

# Expressions are typed by family: its members meet each other through implicit casts.
FAMILY_OF = {
    "BOOLEAN": "bool",
    **dict.fromkeys(INTEGER_RANGES, "int"),
    "FLOAT": "real",
    "DOUBLE": "real",
    "DECIMAL": "dec",
    "VARCHAR": "text",
    "BLOB": "blob",
    "UUID": "uuid",
    "DATE": "date",
    "TIMESTAMP": "ts",
    "TIMESTAMPTZ": "tz",
    "INTERVAL": "span",
}
FAMILIES = tuple(dict.fromkeys(FAMILY_OF.values()))


def options(text: str) -> tuple[str, ...]:
    return tuple(option.strip(" ") for option in text.replace("\n", "|").strip("| ").split("|"))


REALS = options("""
    0|-0.0|nan|inf|-inf|0.5|-0.5|1.5|2.5|-2.5|0.1|0.3|1e-7|1e15|1e16|1e21|127.5|255.5|0.49999997
    16777217|2147483647|2147483648|-2147483649|4294967296|9007199254740993|9223372036854775807
    -9223372036854775808|18446744073709551615|3.4e38|1e-45|1.005|2.675|1234.5678|1700000000.25""")
DOUBLES = (*REALS, "1e308", "-1.7976931348623157e308", "5e-324", "0.49999999999999994", "1e100")
WORDS = ("", " ", "  padded  ", "\tx\n", "a|b") + options(r"""
    a|A|ab|abc|ABC|banana|an|Hello, World|größe Ünï|東京🗼|İi|ß|ǅ|é|it's|"q"|a,b,,c|/shop/7/cart
    twelve bytes|thirteen byte|a longer value, well past twelve bytes|%|_|a%|a_c|\|a\b|.*|(|NULL""")
PARSABLE = (" 12 ", " 2024-03-01 ") + options("""
    0|1|-1|+7|007|1.5|-2.5|1e3|1E-2|.5|5.|1_000|0x1F|0b11|128|2147483648|1e400|-|nan|inf|-0|true|f
    yes|2024-02-29|2023-02-29|2024-1-2|2024/01/02|2024-02-29 13:05:09|2024-02-29T13:05:09.5Z|epoch
    2024-02-29 13:05:09+05:30|2024-02-29 24:00:00|29/02/2024 13:05|infinity|1 day|2 months 3 hours
    01:02:03|1.5 years|f47ac10b-58cc-4372-a567-0e02b2c3d479|YWJj|99999999999999999999""")
BLOBS = ("",) + options(r"""
    a|abc|\x00|\x00\x00|\xFF|a\xFF\x5C|\x7F|\x80|\xC3\xA9|\x27\x22|more than twelve bytes\x01""")
UUIDS = options("""
    00000000-0000-0000-0000-000000000000|00000000-0000-0000-0000-000000000001
    7fffffff-ffff-4fff-8fff-ffffffffffff|80000000-0000-0000-0000-000000000000
    f47ac10b-58cc-4372-a567-0e02b2c3d479|ffffffff-ffff-ffff-ffff-ffffffffffff""")
DAYS = options("""
    1970-01-01|1969-12-31|2000-02-29|1900-03-01|2024-02-29|2024-01-31|2023-12-31|2021-01-03
    2024-12-30|2000-01-03|1999-12-31|2038-01-19|1582-10-04|0001-01-01|9999-12-31|0099-06-15""")
FAR_DAYS = ("infinity", "-infinity", "0044-03-15 (BC)", "0001-12-31 (BC)", "12345-06-07")
CLOCKS = options("00:00:00|23:59:59.999999|12:00:00|00:00:00.000001|13:05:09.5|01:30:00.123")
SPANS = options("""
    0 days|1 day|24 hours|30 days|1 month|-1 month|1 year|12 months|-1 day|1 microsecond|7 days
    -90 minutes|1 month -1 day|1 day -1 hour|1 year 2 months 3 days 04:05:06.789|1.5 seconds
    36 hours|1000 years|100000 days|-1 microsecond""")


@cache
def family_of(type_name: str) -> str:
    return FAMILY_OF[type_name.partition("(")[0]]


def random_type(rng: Random, family: str) -> str:
    if family == "dec":
        width = rng.choice(DECIMAL_WIDTHS)
        scale = rng.choice((0, min(2, width), min(3, width), rng.randint(0, width)))
        return f"DECIMAL({width},{scale})"
    return rng.choice([name for name, its in FAMILY_OF.items() if its == family])


def _integer(rng: Random, type_name: str) -> str:
    low, high = INTEGER_RANGES[type_name]
    near_power = rng.choice((1, -1)) * 2 ** rng.randrange(high.bit_length()) + rng.randint(-1, 1)
    value = rng.choice((low, high, low + 1, high - 1, 0, -1, near_power, rng.randint(low, high)))
    return str(min(max(value, low), high))


def _decimal(rng: Random, type_name: str, edge: bool) -> str:
    width, scale = map(int, type_name.removeprefix("DECIMAL(").rstrip(")").split(","))
    largest = 10**width - 1
    if edge:
        half = 5 * 10 ** rng.randrange(width)
        unscaled = rng.choice((largest, 0, 1, half, half - 1, rng.randint(0, largest)))
    else:
        unscaled = min(largest, rng.randint(0, 2000) * 10**scale // 100)
    digits = str(unscaled).zfill(scale + 1)
    sign = "-" if unscaled and rng.random() < 0.35 else ""
    return sign + (f"{digits[:-scale]}.{digits[-scale:]}" if scale else digits)


def _day(rng: Random, edge: bool) -> str:
    if edge:
        return rng.choice(FAR_DAYS if rng.random() < 0.2 else DAYS)
    return f"{rng.randint(1960, 2040)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"


def random_value(rng: Random, type_name: str, edginess: float) -> str:
    """With probability `edginess` a value at which implementations tend to part ways."""
    edge = rng.random() < edginess
    match family_of(type_name):
        case "bool":
            return rng.choice(("true", "false"))
        case "int" if edge:
            return _integer(rng, type_name)
        case "int":
            return str(rng.randint(max(INTEGER_RANGES[type_name][0], -5), 12))
        case "real" if edge:
            return rng.choice(DOUBLES if type_name == "DOUBLE" else REALS)
        case "real":
            return str(rng.randint(-400, 1200) / rng.choice((1, 4, 10, 100, 1000)))
        case "dec":
            return _decimal(rng, type_name, edge)
        case "text":
            return rng.choice(PARSABLE if rng.random() < 0.4 else WORDS)
        case "date":
            return _day(rng, edge)
        case "ts" | "tz":
            day = _day(rng, edge)
            return day if "infinity" in day else f"{day} {rng.choice(CLOCKS)}"
        case family:
            return rng.choice({"blob": BLOBS, "uuid": UUIDS, "span": SPANS}[family])


def nth_value(type_name: str, n: int) -> str | None:
    """Distinct for distinct `n` below 100, and alike across the types that can be compared.

    None where the type cannot hold it.
    """
    match family_of(type_name):
        case "int":
            return str(n) if n <= INTEGER_RANGES[type_name][1] else None
        case "dec":
            width, scale = map(int, type_name.removeprefix("DECIMAL(").rstrip(")").split(","))
            return str(n) if n < 10 ** (width - scale) else None
        case "real":
            return str(n)
        case "text" | "blob":
            return f"{n:04}" + ("" if n % 3 else " and a tail past twelve bytes")
        case "uuid":
            return f"{n * 2654435761 % 2**32:08x}-0000-4000-8000-{n:012x}"
        case "date" | "ts" | "tz":
            return f"{1969 + n // 336}-{n // 28 % 12 + 1:02}-{n % 28 + 1:02}"
        case "span":
            return f"{n} days" if n % 2 else f"{24 * n} hours"
        case _:
            return ("false", "true")[n % 2]


def quoted(text: str | None) -> str:
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"
