"""The test targets check the lock, and fail with it."""


def test_a_stale_lock_fails_the_tests(checkout):
    assert checkout.run("make", "test", "PYTEST_ARGS=-k some").returncode == 0
    assert not checkout.calls("scripts.lock")
    checkout.mock("stale", 'case "$*" in *scripts.lock*) exit 1 ;; esac')
    (checkout.bin / "stale").replace(checkout.root / ".venv" / "bin" / "python")
    for goal, flags in (("test", "--check --quick"), ("check-all", "--check")):
        assert checkout.run("make", goal).returncode != 0
        assert checkout.calls("")[-1] == f"stale -m scripts.lock {flags}"
