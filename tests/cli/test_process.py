"""What only a process of its own shows: imports, pipes and encodings."""

import os
import subprocess
import sys

import pytest

ELISE = "E D# E D# E B D C A C E A B"


def pcsearch(*arguments, python=(), **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, *python, "-m", "pcsearch", *arguments], **options)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numba", "av", "rich", "prompt_toolkit", "lmdb"}),
        (["info"], {"numba", "av", "rich", "prompt_toolkit", "lark"}),
        (["search", ELISE], {"av", "onnxruntime", "rich", "prompt_toolkit", "symusic"}),
    ],
)
def test_a_command_imports_only_what_it_needs(samples, arguments, unwanted):
    done = pcsearch(*arguments, python=["-X", "importtime"], encoding="utf-8", check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported & unwanted == set()


@pytest.mark.parametrize("arguments", [["list"], ["info", "--json"], ["export"]])
def test_a_closed_pipe_ends_quietly(samples, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = pcsearch(*arguments, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk(samples):
    with open("/dev/full", "w") as full:
        done = pcsearch("list", stdout=full)
    assert (done.returncode, done.stderr) == (13, b"No space left on device.\n")


def test_piped_queries_in_an_ascii_locale(samples):
    lines = f"\ufefftitle:für\r\n\r\n# a remark\r\nC H#\r\n/set top=1\r\n{ELISE} kind:midi\r\n"
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = pcsearch(input=lines.encode(), env=os.environ | locale)
    output = done.stdout.decode().replace("\r\n", "\n")
    listing, rest = output.split("\n\n\nSettings: top=1\n\n")
    assert listing.split("\t")[5] == "Für Elise"
    assert rest.split("\t")[4:6] == ["same", "elise"]
    assert b'"H#" is not a note' in done.stderr
    assert done.returncode == 2


def test_a_server_gives_the_same_answers_as_its_store(samples, run):
    command = [sys.executable, "-m", "pcsearch", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            address = next(line for line in server.stdout if "Listening" in line).split()[2]
            for arguments in (["search", "file:query.mid notes=2..16"], ["list"], ["info", "1"]):
                assert run(*arguments, "--server", address).out == run(*arguments).out
            lines = f"{ELISE} top=2\n/more\n/show 1\n/add .\n"
            done = pcsearch("--server", address, input=lines, encoding="utf-8")
        finally:
            server.terminate()
    assert run("search", ELISE, "top=4").out.splitlines()[3] in done.stdout
    assert "13 of 13 notes matched" in done.stdout
    assert "A server is read-only" in done.stderr
