"""Proofs in other processes give the report that one process gives, and end when it does."""

import signal
import subprocess
import sys

from fieldsmith.audit import workers
from fieldsmith.audit.proof import prover
from fieldsmith.audit.verify import report
from fieldsmith.progress import Progress

from support.building import generate_into

KILLED_WHILE_ITS_WORKER_IS_BUSY = """
import os, signal, time
from fieldsmith.audit import workers

pool = workers._pool(1)
pool.submit(os.getpid).result()
pool.submit(time.sleep, 60)
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_workers_prove_all_of_the_ir(tmp_path, monkeypatch):
    folder = generate_into(tmp_path, "gf2_127", targets=["avx2"], only=["mul", "sqr"])
    alone = report(folder, Progress())
    assert {verdict.status for verdict in alone.functions} == {"proved"}
    monkeypatch.setattr(workers, "_LONG_ELEMENT", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.delattr(prover, "attempt")  # so this process can prove nothing
    assert report(folder, Progress()) == alone


def test_no_worker_outlives_a_killed_parent():
    # The worker shares the pipes, so they stay open for as long as it lives.
    command = [sys.executable, "-c", KILLED_WHILE_ITS_WORKER_IS_BUSY]
    assert subprocess.run(command, capture_output=True, timeout=30).returncode == -signal.SIGKILL
