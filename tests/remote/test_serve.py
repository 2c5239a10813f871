import json
import os
import signal
import socket
import subprocess
import sys
import tempfile

import pytest
from remote.serving import ELISE, expected

import pcsearch
from pcsearch.cli import main

PROGRAM = [sys.executable, "-c", "import sys, pcsearch.cli; sys.exit(pcsearch.cli.main())"]


@pytest.mark.parametrize("unix", [False, True])
def test_the_command_serves_sees_additions_and_stops_cleanly(index, tmp_path, capsys, unix):
    if unix and not hasattr(socket, "AF_UNIX"):
        pytest.skip("no Unix sockets")
    with (
        pcsearch.Index(tmp_path / "live.pcs", create=True) as live,
        tempfile.TemporaryDirectory() as folder,
    ):
        where = ["--socket", f"{folder}/s"] if unix else ["--port", "0"]
        process = subprocess.Popen(
            [*PROGRAM, "serve", "--store", live.path, *where],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        try:
            address = process.stdout.readline().removeprefix("Listening on ").strip()
            assert address.startswith(folder if unix else "127.0.0.1:")
            with pcsearch.connect(address) as client:
                assert len(client.search(ELISE)) == 0
                live.add_notes(index.notes(index.search(ELISE)[0].id), title="New")
                assert client.search(ELISE)[0].title == "New"
            assert main(["search", "--server", address, "--json", ELISE]) == 0
            assert json.loads(capsys.readouterr().out) == expected(live, ELISE)
            process.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM))
            assert "Traceback" not in process.communicate(timeout=30)[1]
            assert (process.returncode, os.listdir(folder)) == (0, [])
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--host", "0.0.0.0"], 20, "needs a token"),
        (["--host", "0.0.0.0", "--token", " "], 2, "empty"),
        (["--socket", "s", "--port", "1"], 2, "not both"),
        (["--tls-key", "key.pem"], 2, "needs --tls-cert"),
        (["--tls-cert", "missing.pem"], 20, "missing.pem"),
        (["--time-limit", "nan"], 20, "more than 0"),
    ],
)
def test_wrong_options_are_refused(index, capsys, monkeypatch, options, code, message):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it was bound"))
    assert main(["serve", "--store", str(index.path), *options]) == code
    assert message in capsys.readouterr().err
