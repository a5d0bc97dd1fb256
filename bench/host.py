"""Which of our targets the CPU at hand can run."""

from functools import cache

from generator.targets import TARGETS

from .shell import run

X86_TARGETS = [
    name for name, t in TARGETS.items() if t.dialect and t.dialect.architecture == "x86_64"
]


@cache
def missing_features(target: str) -> list[str]:
    """Lists what this CPU lacks to run a target, as far as the C compiler can tell."""
    macros = run("cc", "-march=native", "-dM", "-E", "-x", "c", "/dev/null").split()
    features = TARGETS[target].features
    return [name for name in features if f"__{name.upper().replace('.', '_')}__" not in macros]


def best_target() -> str:
    return next(name for name in reversed(X86_TARGETS) if not missing_features(name))
