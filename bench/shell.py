"""Runs other programs, and turns their failures into a short message."""

import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OUTPUT_LINES_SHOWN = 20


class BenchError(Exception):
    """A build or a check failed."""

    status = 1


class UsageError(BenchError):
    """The request itself cannot be met."""

    status = 2


def say(message: str) -> None:
    """Show progress, apart from the table on standard output."""
    print(f"{message}\n", end="", file=sys.stderr, flush=True)  # one write, as threads share it


def refuse_unknown(kind: str, asked: list[str], known: list[str]) -> None:
    for name in asked:
        if name not in known:
            choices = ", ".join(dict.fromkeys(known))
            raise UsageError(f"no benchmark for the {kind} '{name}'; choose from {choices}")


def exit_status(command: Callable[[], int]) -> int:
    try:
        return command()
    except BenchError as error:
        say(f"error: {error}")
        return error.status
    except OSError as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130


def run(*command: str | Path, cwd: Path | None = None) -> str:
    """Return a command's standard output."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, errors="replace")
    except FileNotFoundError as error:
        raise BenchError(f"cannot run {words[0]}: {error.filename} was not found") from None
    if done.returncode == 0:
        return done.stdout
    if done.returncode < 0:
        ending = f"was killed ({signal.strsignal(-done.returncode)})"
    else:
        ending = f"exited with status {done.returncode}"
    tail = (done.stderr or done.stdout).splitlines()[-OUTPUT_LINES_SHOWN:]
    raise BenchError("\n".join([f"`{shlex.join(words)}` {ending}", *tail]))
