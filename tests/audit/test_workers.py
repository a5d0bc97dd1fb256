"""Proofs in other processes give the report that one process gives."""

from fieldsmith.audit import workers
from fieldsmith.audit.proof import prover
from fieldsmith.audit.verify import report
from fieldsmith.progress import Progress

from support.building import generate_into


def test_the_workers_prove_all_of_the_ir(tmp_path, monkeypatch):
    folder = generate_into(tmp_path, "gf2_127", targets=["avx2"], only=["mul", "sqr"])
    alone = report(folder, Progress())
    assert {verdict.status for verdict in alone.functions} == {"proved"}
    monkeypatch.setattr(workers, "_LONG_ELEMENT", 1)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    monkeypatch.delattr(prover, "attempt")  # so this process can prove nothing
    assert report(folder, Progress()) == alone
