import pytest
from sample_files import write_samples

from pcsearch import cli


@pytest.fixture
def samples(tmp_path, monkeypatch):
    write_samples(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PCSEARCH_STORE", str(tmp_path / "music.pcs"))
    return tmp_path


@pytest.fixture
def run(capsys):
    """Runs a command line, checks its exit code, and gives its `.out` and `.err`."""

    def run_command(*arguments, code=0):
        ended = cli.main([str(word) for word in arguments])
        printed = capsys.readouterr()
        assert ended == code, printed
        return printed

    return run_command
