"""The `fieldsmith` command. Exit status: 0 done, 1 a check failed, 2 bad input or usage."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import __version__, catalogue, listing, toolchain
from . import spec as specs
from .audit.diff import Comparison
from .audit.diff_report import report as diff_report
from .audit.explain import explain_kernel, explain_set, widest_unit
from .audit.functions import function_lines, function_summary
from .audit.output import other_version
from .audit.stages import STAGES, formula_network, stage, to_dot, to_svg
from .audit.verify import FAILING, report, summary
from .emit.folder import Destination
from .errors import CheckError, InputError
from .generate import generate
from .ir.text import to_text
from .progress import showing_progress
from .targets import TARGETS
from .timing import report_timings
from .tuner.search import tune
from .tuner.spec_file import TunedFile

_PICTURES = {"dot": to_dot, "svg": to_svg}
_STOP_SIGNALS = [one for one in signal.Signals if one.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def _load(args: argparse.Namespace) -> specs.Spec:
    switches = {
        name: getattr(args, name, False) for name in ("no_asm", "single_file", "nist_names", "rust")
    }
    return catalogue.load(
        args.spec,
        targets=args.target,
        prefix=args.prefix,
        omit=args.omit,
        only=args.only,
        assembler=args.assembler,
        **switches,
    )


def _list(args: argparse.Namespace) -> None:
    sets = listing.matching_sets(args.word)
    if args.json:
        print(json.dumps(listing.as_records(sets), indent=1))
    else:
        print(listing.as_text(sets, args.word))


def _gen(args: argparse.Namespace) -> None:
    with showing_progress(args.spec) as progress:
        # The spec may lie in the folder, so if possible it is read once that is locked and whole.
        spec = None if args.output else _load(args)
        folder = Path("out", spec.name) if spec else Path(args.output)
        args.destination = destination = Destination(folder)
        with destination.opened(progress):
            spec = spec or _load(args)
            destination.check({})
            if args.command == "build":
                toolchain.require_tools()
            library = generate(spec, progress).library
            files = library.files()
            if args.command == "build":
                report = toolchain.build(destination, files, progress)
            else:
                report = ""
                destination.install(files)
    print(f"{spec.name}: {len(files)} files in {folder}, for {', '.join(library.parts)}")
    print(report, end="")
    print(library.description())


def _explain(args: argparse.Namespace) -> None:
    if (args.show or args.after) and not args.kernel:
        raise InputError("--show and --after need a KERNEL.\n`fieldsmith explain SPEC` lists them.")
    with showing_progress(args.spec) as progress:
        generated = generate(_load(args), progress)
        progress("pricing the kernels")
        if args.show or args.after:
            unit = widest_unit(generated, args.kernel)
            kernel = stage(unit, args.after or STAGES[-1])
            if args.show in _PICTURES:
                lines = [
                    _PICTURES[args.show](kernel, None if args.after else formula_network(unit))
                ]
            else:
                lines = [to_text(kernel).rstrip()]
        elif args.kernel:
            lines = list(explain_kernel(generated, args.kernel))
        else:
            lines = list(explain_set(generated))
    print("\n".join(lines))


def _bench(args: argparse.Namespace) -> None:
    with showing_progress(args.spec) as progress:
        spec = _load(args)
        toolchain.require_tools()
        lines = report_timings(spec, args.compare, progress)
    print("\n".join(lines))


def _tune(args: argparse.Namespace) -> None:
    if not args.seconds > 0:
        raise InputError("--seconds: give a number above 0.")
    with showing_progress(args.spec) as progress:
        spec = _load(args)
        file = TunedFile(spec, Path(args.output))
        toolchain.require_tools()
        result = tune(spec, args.seconds, progress)
    file.write(result.target, result.winners)
    print("\n".join([*result.lines(), f"Wrote {args.output}."]))


def _verify(args: argparse.Namespace) -> None:
    with showing_progress(args.folder) as progress:
        verdicts, functions = report(Path(args.folder), progress)
    if args.json:
        print(
            json.dumps([v._asdict() for v in (functions if args.functions else verdicts)], indent=1)
        )
    elif args.functions:
        print(*function_lines(functions), function_summary(functions), sep="\n")
    else:
        print("\n".join(f"{v.status:<8} {v.path}: {v.reason}" for v in verdicts))
        print(summary(verdicts), function_summary(functions), sep="\n")
    accepted = ("sampled",) if args.accept_sampled else ()
    failures = [v for v in verdicts if v.status in FAILING and v.status not in accepted]
    if not failures:
        return
    if version := other_version(Path(args.folder)):
        raise CheckError(
            f"{args.folder}: fieldsmith {version} wrote this folder, and this is {__version__}. "
            f"{len(failures)} of its files did not verify, as versions write different files.\n"
            f"Verify it with fieldsmith {version}. Or generate its spec.toml into another folder, "
            "verify that, and compare the two with `fieldsmith diff`."
        )
    fix = "Undo the edits, or generate the folder again from its spec.toml."
    if all(verdict.status == "unchecked" for verdict in failures):
        fix = "These files are as fieldsmith writes them, so please report this as its fault."
    raise CheckError(
        f"{args.folder}: {len(failures)} of its files did not verify. The first is "
        f"{failures[0].path}: {failures[0].reason}.\n{fix}"
    )


def _diff(args: argparse.Namespace) -> None:
    with showing_progress("diff") as progress:
        comparison = Comparison(Path(args.old), Path(args.new), progress)
        changes = comparison.changes
        lines = [] if args.json else list(diff_report(comparison, args.files))
    for folder in (args.old, args.new):
        if version := other_version(Path(folder)):
            note = f"fieldsmith {version} wrote this folder, and this is {__version__}."
            print(f"fieldsmith: {folder}: {note}", file=sys.stderr)
    if args.json:
        print(json.dumps([change._asdict() for change in changes], indent=1))
    else:
        print("\n".join(lines))
    if changes:
        raise CheckError(f"{len(changes)} files differ.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fieldsmith", description="Generates fast, constant-time finite-field code."
    )
    parser.add_argument("--version", action="version", version=f"fieldsmith {__version__}")
    parser.set_defaults(destination=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(
        name: str, run: Callable[[argparse.Namespace], None], about: str
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        sub.set_defaults(run=run)
        if run in (_list, _verify, _diff):
            sub.add_argument("--json", action="store_true", help="print JSON")
            return sub
        sub.add_argument("spec", metavar="SPEC", help="a TOML file, or a shipped set's name")
        sub.add_argument(
            "--target",
            action="append",
            default=[],
            metavar="NAME",
            help=f"one of {', '.join(TARGETS)}; repeatable (default: each that pays)",
        )
        sub.add_argument(
            "--prefix", metavar="NAME", help="of every symbol (default: the set's name)"
        )
        sub.add_argument("--no-asm", action="store_true", help="C only")
        for flag, effect in (
            ("--omit", "leave out a function, such as keypair, with all that only it needs"),
            ("--only", "keep just this function, such as mul, and what it needs"),
        ):
            sub.add_argument(
                flag, action="append", default=[], metavar="NAME", help=f"{effect}; repeatable"
            )
        sub.add_argument(
            "--assembler", metavar="NAME", help="nasm (the default), or gas for gcc and clang"
        )
        return sub

    command("list", _list, "list the shipped sets").add_argument(
        "word", nargs="?", default="", metavar="WORD", help="only those with it in name or family"
    )
    for name, about in (("gen", "write the sources"), ("build", "gen, compile and self-test")):
        writer = command(name, _gen, about)
        writer.add_argument("--single-file", action="store_true", help="one .c and one .h")
        writer.add_argument(
            "--rust", action="store_true", help="make the folder a Cargo package too"
        )
        writer.add_argument(
            "--nist-names",
            action="store_true",
            help="add api.h, with crypto_kem_* or crypto_sign_*",
        )
        writer.add_argument(
            "-o", "--output", metavar="DIR", help="the folder to write (default: out/<set>)"
        )
    checker = command("verify", _verify, "check a folder's files against its spec")
    checker.add_argument("folder", metavar="DIR")
    checker.add_argument(
        "--functions", action="store_true", help="give a line for each public function and target"
    )
    checker.add_argument(
        "--accept-sampled",
        action="store_true",
        help="pass an edited kernel that agrees with its IR on samples, though not shown equal",
    )
    comparer = command("diff", _diff, "say what changed between two folders, kernel by kernel")
    for folder in ("old", "new"):
        comparer.add_argument(folder, metavar="DIR")
    comparer.add_argument("--files", action="store_true", help="list each file, with its counts")
    explainer = command("explain", _explain, "show the derivation and the choices made")
    explainer.add_argument("kernel", nargs="?", metavar="KERNEL", help="show one kernel")
    explainer.add_argument(
        "--show", choices=["ir", *_PICTURES], help="print the kernel, for the widest target"
    )
    explainer.add_argument("--after", choices=list(STAGES), help="as it is after this pass")
    command("bench", _bench, "time every operation on this machine").add_argument(
        "--compare",
        nargs="?",
        action="append",
        const="",
        default=[],
        metavar="KEY=VALUE",
        help="also time with this [tuning] setting, such as reduction=montgomery; repeatable. "
        "With no setting, time the family's usual alternatives",
    )
    tuner = command("tune", _tune, "time the methods on this machine, and write down the fastest")
    tuner.add_argument("-o", "--output", metavar="FILE", required=True, help="the spec to write")
    tuner.add_argument(
        "--seconds",
        type=float,
        default=600,
        metavar="N",
        help="start no more candidates after this long (default: 600)",
    )
    return parser


@contextmanager
def _stopping_once(received: list[int]) -> Iterator[None]:
    """Makes the first signal to stop act as Ctrl-C. Later ones cannot cut the clean-up short."""

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    heeded = [one for one in _STOP_SIGNALS if signal.getsignal(one) != signal.SIG_IGN]
    earlier = {one: signal.signal(one, stop) for one in heeded}
    try:
        yield
    finally:
        for one, handler in earlier.items():
            signal.signal(one, handler)


def _outcome(args: argparse.Namespace) -> str:
    """Says what became of the output folder, if the command had come to one."""
    return f" {args.destination.outcome()}" if args.destination else ""


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    signals: list[int] = []
    try:
        with _stopping_once(signals):
            args.run(args)
            sys.stdout.flush()
    except (InputError, CheckError) as error:
        print(f"fieldsmith: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(
            f"fieldsmith: {error.filename or 'writing'}: {error.strerror}.\n"
            f"Check the path, its permissions and the free space.{_outcome(args)}",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt:
        print(f"fieldsmith: interrupted.{_outcome(args)}", file=sys.stderr)
        return 128 + (signals[0] if signals else signal.SIGINT)
    return 0
