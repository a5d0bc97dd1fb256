import pytest
from fieldsmith.cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs the command beside two specs. Returns its status, and its output or else its error."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.txt").write_text("1101\n0111\n1011\n")
    (tmp_path / "map.toml").write_text('family = "linear-map"\nmatrix = "m.txt"\n')
    (tmp_path / "small.toml").write_text('family = "field"\ncharacteristic = 2\ndegree = 21\n')

    def run(*words):
        status = main(words)
        captured = capsys.readouterr()
        return status, captured.out if status == 0 else captured.err

    return run
