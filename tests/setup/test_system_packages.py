"""Missing system packages are installed where that is allowed, and named where it is not."""

import pytest

# An apt-get whose install really does put nasm on PATH.
APT_GET = 'case "$*" in *install*) cp "$PATH/clang" "$PATH/nasm" ;; esac'


def survey(checkout, *jobs, **variables):
    return checkout.run("sh", "scripts/system-packages.sh", *jobs, **variables)


def test_a_complete_system_is_left_alone(checkout):
    done = survey(checkout, "build", "test", "bench")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not checkout.calls("apt-get")


@pytest.mark.parametrize("user", ["root", "sudoer"])
def test_installs_only_what_is_missing_and_says_so(checkout, user):
    checkout.remove("nasm", "valgrind")
    checkout.mock("apt-get", APT_GET)
    if user == "root":
        checkout.mock("id", "echo 0")
    else:
        checkout.mock("sudo", 'shift; [ "$1" = true ] || "$@"')
    done = survey(checkout, "build")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith("apt-get: nasm\n")
    assert checkout.calls("install")[-1].endswith("--no-install-recommends nasm")
    assert bool(checkout.calls("sudo -n")) == (user == "sudoer")


def test_without_rights_prints_one_command_for_all_that_is_needed(checkout):
    checkout.remove("valgrind", "qemu-x86_64", "clang")
    checkout.mock("sudo", "exit 1")
    done = survey(checkout, "build", "test", NO_HEADER="sodium.h")
    assert done.returncode == 1
    packages = "clang valgrind qemu-user libsodium-dev"
    assert done.stderr.endswith(f"sudo apt-get install --no-remove {packages}\n")
    assert "going on without: libclang-rt-dev\n" in done.stderr
    assert done.stderr.count("apt-get install") == 2
    assert not checkout.calls("apt-get")


def test_the_examples_get_their_build_tools(checkout):
    checkout.remove("cargo", "cmake")
    done = survey(checkout, "test")
    assert done.returncode == 1
    assert done.stderr.endswith("apt-get install --no-remove cmake cargo\n")


@pytest.mark.parametrize("job", ["build", "test"])
def test_missing_nasm_is_only_a_notice(checkout, job):
    checkout.remove("nasm")
    done = survey(checkout, job)
    assert done.returncode == 0
    assert "C kernels" in done.stderr
    assert "sudo apt-get install --no-remove nasm" in done.stderr


def test_missing_compiler_stops_a_system_without_apt(checkout):
    checkout.remove("cc", "apt-get")
    done = survey(checkout, "build")
    assert done.returncode == 1
    assert "gcc" in done.stderr
    assert "your package manager" in done.stderr


def test_a_failed_install_is_reported(checkout):
    checkout.remove("valgrind")
    checkout.mock("id", "echo 0")
    checkout.mock("apt-get", "exit 100")
    done = survey(checkout, "test")
    assert done.returncode == 1
    assert done.stderr.endswith("    apt-get install --no-remove valgrind\n")


def test_the_check_can_be_skipped(checkout):
    checkout.remove("cc")
    assert survey(checkout, "test", SYSTEM_PACKAGES="skip").returncode == 0


# As apt-get does where gcc-multilib is installed: a cross compiler can come only in its place.
CONFLICTING_APT_GET = """
case "$*" in
    *--no-remove*gcc-aarch64*) exit 100 ;;
    *gcc-aarch64*) rm "$PATH/multilib" ;;
esac
for word; do
    case $word in nasm | valgrind) cp "$PATH/clang" "$PATH/$word" ;; esac
done
"""


def test_a_conflict_removes_nothing_and_keeps_out_no_other_package(checkout):
    checkout.remove("aarch64-linux-gnu-gcc", "nasm", "valgrind")
    checkout.mock("multilib")
    checkout.mock("id", "echo 0")
    checkout.mock("apt-get", CONFLICTING_APT_GET)
    done = survey(checkout, "test")
    assert done.returncode == 0
    assert all((checkout.bin / name).exists() for name in ("multilib", "nasm", "valgrind"))
    assert all("--no-remove" in call for call in checkout.calls("install"))
    assert "notice: skipped gcc-aarch64-linux-gnu libc6-dev-arm64-cross" in done.stderr
