"""Answer a misspelt `make` target with the nearest real ones.

Usage: unknown_target.py NAME KNOWN...
"""

import difflib
import sys


def main(name: str, *known: str) -> int:
    print(f"error: no set or command is named '{name}'.", file=sys.stderr)
    nearest = difflib.get_close_matches(name.lower(), known)
    if nearest:
        print(f"Did you mean: {', '.join(nearest)}?", file=sys.stderr)
    print("`make help` lists them all. A new set is a file specs/FAMILY/SET.toml.", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
