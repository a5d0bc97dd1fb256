"""`combine` as a 10+4 erasure code, against ISA-L at each vector width."""

from ..case import Case
from ..peers import isal


def at_width(width: str, limit: str, encode: str, tables: str) -> Case:
    defines = {
        "WIDTH": f'"/{width}"',
        "THEIR_ENCODE": f"ec_encode_data_{encode}",
        "THEIR_TABLES": f"ec_init_tables_{tables}",
    }
    goals = {"combine": 1.05}
    return Case("gf2_8_11d", goals, "isal.c", defines, lambda: [isal.peer()], limit=limit)


CASES = [
    at_width("avx2", "vpclmul", "avx2", "base"),
    at_width("avx512", "avx512", "avx512_gfni", "gfni"),
]
