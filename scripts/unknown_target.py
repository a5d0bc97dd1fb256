"""Answer a misspelt `make` target with the nearest real ones.

Usage: unknown_target.py NAME KNOWN...
"""

import difflib
import re
import sys


def _numbers(name: str) -> list[str]:
    return re.findall("[0-9]+", name)


def main(name: str, *known: str) -> int:
    print(f"error: no set or command is named '{name}'.", file=sys.stderr)
    # A name with other numbers, or k256 for p256, is another set and no misspelling.
    alike = {re.sub("[^a-z]", "", one): one for one in known if _numbers(one) == _numbers(name)}
    letters = re.sub("[^a-z]", "", name.lower())
    nearest = [alike[match] for match in difflib.get_close_matches(letters, alike, cutoff=0.75)]
    if nearest:
        print(f"Did you mean: {', '.join(nearest)}?", file=sys.stderr)
    print("`make help` lists them all. A new set is a file specs/FAMILY/SET.toml.", file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
