"""The command behind `make bench`: choose the cases, time them, report."""

import argparse
import platform
import sys
from pathlib import Path

from . import host, library, older_targets, papers, plot, report
from .case import Case
from .library import Library
from .measure import measure
from .peers import earlier
from .results import Measurement
from .shell import ROOT, BenchError, UsageError, exit_status, refuse_unknown, say
from .suites import SUITES

GOALS = "goals"  # stands for each set that has one
PAPERS = "papers"  # stands for the suites behind docs/papers.md
WIDE = "wide"  # the suite that times our own targets against each other


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m bench", description="Time generated libraries against their peers."
    )
    parser.add_argument(
        "only", nargs="*", metavar="NAME", help=f"suites, sets, {GOALS} or {PAPERS} (default: all)"
    )
    parser.add_argument(
        "--operation", action="append", default=[], help="time only this one; repeatable"
    )
    parser.add_argument(
        "--from",
        dest="folder",
        type=Path,
        help="time this generated folder as it stands; NAME defaults to its set",
    )
    opponent = parser.add_mutually_exclusive_group()
    opponent.add_argument(
        "--against", metavar="COMMIT", help="time against this commit, in place of the peers"
    )
    opponent.add_argument(
        "--on",
        choices=older_targets.NEW_TARGETS,
        help="time this target against our best without GFNI; NAME may be any set or spec file",
    )
    parser.add_argument(
        "--json", type=Path, default=ROOT / "build" / "bench.json", help="where the results go"
    )
    return parser.parse_args(argv)


def choose(names: list[str], operations: list[str]) -> list[tuple[str, Case]]:
    """The cases that were asked for, each with its suite."""
    cases = [(suite, case) for suite, members in SUITES.items() for case in members]
    known = [*SUITES, GOALS, PAPERS, *(case.name for _, case in cases)]
    refuse_unknown("suite or set", names, known)
    if PAPERS in names:
        names = [*names, *papers.SUITES]
    # A set's name leaves out the studies of its methods, which take many builds, if it has more.
    ordinary = {case.name for _, case in cases if case.takes_any_build}

    def is_asked(suite: str, case: Case) -> bool:
        by_name = case.name in names and (case.takes_any_build or case.name not in ordinary)
        return by_name or suite in names or (GOALS in names and any(case.goals.values()))

    cases = [pair for pair in cases if not names or is_asked(*pair)]
    refuse_unknown("operation", operations, [op for _, case in cases for op in case.goals])
    return [pair for pair in cases if not operations or pair[1].goals.keys() & operations]


def choose_on(target: str, names: list[str], operations: list[str]) -> list[tuple[str, Case]]:
    """The cases of one target. A set that has none gets one without goals."""
    refuse_unknown("operation", operations, older_targets.operations_timed())
    known = {case.name: case for case in SUITES[WIDE] if case.target == target}
    return [(WIDE, known.get(name) or older_targets.case(name, target)) for name in names or known]


def runnable(cases: list[tuple[str, Case]]) -> list[tuple[str, Case]]:
    """Leaves out, with a notice, the cases whose target this CPU lacks."""
    for target in filter(None, dict.fromkeys(case.pinned_target for _, case in cases)):
        if missing := host.missing_features(target):
            say(f"notice: {target} is not timed, as this CPU lacks {', '.join(missing)}")
            cases = [(suite, case) for suite, case in cases if case.pinned_target != target]
    return cases


def time_case(case: Case, ours: Library, asked: list[str]) -> Measurement | None:
    if case.target and not ours.has_target(case.target):
        say(f"{case.name}: left out on {case.target}, which is not among its targets")
        return None
    wanted = [operation for operation in case.goals if not asked or operation in asked]
    present = [operation for operation in wanted if case.rivals or ours.declares(operation)]
    absent = [operation for operation in wanted if operation not in present]
    if absent and (asked or not case.target or not present):
        say(f"{case.name}: left out, as the header does not declare them: {', '.join(absent)}")
    return measure(case, ours, present) if present else None


def bench(arguments: argparse.Namespace) -> int:
    given = library.read(arguments.folder) if arguments.folder else None
    names = arguments.only or ([given.name] if given else [])
    if arguments.on:
        cases = choose_on(arguments.on, names, arguments.operation)
    else:
        cases = choose(names, arguments.operation)
    if given or arguments.against:
        cases = [(suite, case) for suite, case in cases if case.takes_any_build]
        if not cases:
            raise UsageError("these cases make their own builds; leave out --from and --against")
    if arguments.against:
        commit = earlier.resolve(arguments.against)
        cases = [
            (suite, earlier.against(commit, case))
            for suite, case in cases
            if suite != WIDE and not case.limit
        ]
    sets = dict.fromkeys(case.name for _, case in cases)
    if given and len(sets) > 1:
        raise UsageError(f"{arguments.folder} holds one set, but {len(sets)} were asked for")
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise UsageError("the peers need x86-64 Linux; `fieldsmith bench SPEC` times ours alone")
    cases = runnable(cases)
    if given:
        given.compile()
    wanted = [(c.name, changes) for _, c in cases for changes in (c.changes, *c.rivals.values())]
    builds = {} if given else library.generate_all(wanted)

    status = 0
    suites: dict[str, list[Measurement]] = {}
    for suite, case in cases:
        try:
            ours = given or builds[case.name, case.changes].result()
            result = time_case(case, ours, arguments.operation)
        except BenchError as error:  # One broken set should not cost the others' figures.
            say(f"error: {case.name}: {error}")
            status = max(status, error.status)
            continue
        if result:
            suites.setdefault(suite, []).append(result)
    if suites:
        show(suites, arguments.json, with_papers=not (arguments.operation or arguments.against))
    return status


def show(suites: dict[str, list[Measurement]], json_path: Path, with_papers: bool) -> None:
    print(f"\nCPU: {report.cpu_model()}")
    print("Time-stamp ticks for one operation. The ratio is the fastest peer's time over ours.")
    for measurements in suites.values():
        print(f"\n{report.table(measurements)}")
    every = [m for measurements in suites.values() for m in measurements]
    report.write_json(json_path, every)
    beside = {f"{suite}.svg": plot.times(suite, members) for suite, members in suites.items()}
    if table := report.goal_table(every):
        beside |= {"goals.md": table + "\n", "goals.svg": plot.goals(every)}
        met = [row.met for m in every for row in m.rows if row.goal]
        print(f"\nGoals met: {sum(met)} of {len(met)}")
    if with_papers and (tables := papers.tables(suites)):
        beside["papers.md"] = tables
    for name, text in beside.items():
        json_path.with_name(f"{json_path.stem}-{name}").write_text(text)
    print(f"\nWritten to {json_path}, with tables and plots beside it")


def main(argv: list[str] | None = None) -> int:
    return exit_status(lambda: bench(parse(argv)))


if __name__ == "__main__":
    sys.exit(main())
