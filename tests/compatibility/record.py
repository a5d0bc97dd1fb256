"""Records what a release makes of the files in specs/, in a folder named after its commit.

Run it in tests/, with the Python of a checkout of that release:

    ../../release/.venv/bin/python -B -m compatibility.record [SET ...]

A set that is already recorded is left as it is.
"""

import inspect
import json
import lzma
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import fieldsmith
from fieldsmith import binding, catalogue

from . import results
from .client import HERE, SPECS, Library, attempt, choices_in, run, with_tuning

COMMANDS = ("list", "gen", "build", "verify", "diff", "explain", "bench")
# Of this set, every file is kept.
WHOLE = "linear_map"
# Between them, these sets take every key of [tuning].
TUNED = (
    "amns",
    "binary",
    "binary_roots",
    "cfs",
    "cstar",
    "gui",
    "ic3",
    "limbs",
    "linear_map",
    "mceliece",
    "multi_hfe",
    "small_odd",
)
# A tuning word is tried on these targets in turn, until one uses it.
TUNED_TARGETS = ("portable", "vpclmul")


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def record_interface(release):
    """Records the flags, the Python surface and the shipped sets."""
    classes = binding.Field, binding.field.Element, binding.Kem, binding.Signature
    methods = {
        kind.__name__: {
            name: list(inspect.signature(method).parameters)[1:]
            for name, method in inspect.getmembers(kind, inspect.isfunction)
            if not re.match("_[^_]|__init__", name)
        }
        for kind in (*classes, binding.LinearMap)
    }
    flags = {
        command: re.findall(r"\[(--?[a-z-]+)", run(command, "--help").split("\n\n")[0])
        + re.findall(r"(?m)^  -\w[^,]*, (--[a-z-]+)", run(command, "--help"))
        for command in COMMANDS
    }
    write_json(
        release / "interface.json",
        {"flags": flags, "module": fieldsmith.__all__, "methods": methods},
    )
    shipped = json.loads(run("list", "--json"))
    (release / "list.json.xz").write_bytes(lzma.compress(json.dumps(shipped).encode()))


def usable_words(name, target, wanted, scratch):
    """Returns those of `wanted` that the target takes together, and those that it then uses."""
    words = dict(wanted)
    while words:
        outcome = attempt(
            "explain", with_tuning(name, {target: words}, scratch), "--target", target
        )
        if outcome.status == 0:
            made = choices_in(outcome.stdout)[target]
            return words, {key: word for key, word in words.items() if made.get(key) == word}
        refused = re.search(r'tuning\.(\w+) = "([\w-]+)"', outcome.stderr)
        assert refused, outcome.stderr
        # A general key, such as gamma, is refused under the name of a key that it stands for.
        culprits = [key for key in (refused[1], *words) if words.get(key) == refused[2]]
        del words[culprits[0]]
    return {}, {}


def tunings(name, vocabulary, scratch):
    """Returns a few tables that, between them, hold each word that some target can use."""
    left, found = {key: list(words) for key, words in vocabulary.items()}, []
    for target in TUNED_TARGETS:
        untried = {key: list(words) for key, words in left.items()}
        while wanted := {key: words.pop(0) for key, words in untried.items() if words}:
            taken, used = usable_words(name, target, wanted, scratch)
            if used:
                found.append({"target": target, "words": taken, "used": " ".join(used)})
            for key in used:
                left[key].remove(used[key])
            if "gamma" in taken:
                left["gamma"].remove(taken["gamma"])
    return found


def record_set(name, folder, scratch):
    spec, portable, every_target = SPECS / f"{name}.toml", scratch / "portable", scratch / "all"
    folder.mkdir(parents=True)
    run("gen", spec, "-o", every_target)
    run("gen", spec, "-o", portable, "--target", "portable")
    for path in (every_target / "spec.toml", *portable.glob("*.h"), *portable.glob("matrix.txt")):
        shutil.copy(path, folder)
    manifest = (portable / "manifest.json").read_bytes()
    (folder / "manifest.json.xz").write_bytes(lzma.compress(manifest))
    if name == WHOLE:
        with tarfile.open(folder / "folder.tar.xz", "w:xz") as archive:
            for path in sorted(filter(Path.is_file, portable.rglob("*"))):
                entry = tarfile.TarInfo(path.relative_to(portable).as_posix())
                entry.size = path.stat().st_size
                with path.open("rb") as content:
                    archive.addfile(entry, content)

    library = Library(portable)
    if library.manifest["interface"] == "field":
        computed = results.field_results(library, results.some_elements(library))
    elif library.manifest["interface"] == "linear-map":
        computed = results.linear_map_results(library)
    else:
        computed = results.scheme_results(library)
    write_json(folder / "results.json", computed)

    vocabulary = catalogue.load(str(spec)).params.tuning_keys()
    if vocabulary and name in TUNED:
        words = {key: " ".join(words) for key, words in vocabulary.items()}
        tables = tunings(name, vocabulary, scratch)
        write_json(folder / "tuning.json", {"vocabulary": words, "tables": tables})


def main(names):
    checkout = Path(fieldsmith.__file__).resolve().parent
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=checkout)
    release = HERE / commit.decode().strip()
    if not release.exists():
        release.mkdir()
        record_interface(release)
    for name in names or sorted(path.stem for path in SPECS.glob("*.toml")):
        if not (release / name).exists():
            print(name, flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                record_set(name, Path(scratch, "record"), Path(scratch))
                shutil.move(Path(scratch, "record"), release / name)


if __name__ == "__main__":
    main(sys.argv[1:])
