import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import jsonrpcclient
import pytest
from remote.serving import ELISE, ODE, expected, request

from pcsearch import limits


def output_of(*command, text=b""):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, input=text, capture_output=True, timeout=30, check=True)
    return json.loads(done.stdout)


def test_nc_gets_the_hits_of_the_library(server, index):
    half_close = ["-N"] if sys.platform == "linux" else []  # elsewhere nc does so unasked
    reply = output_of("nc", *half_close, server.host, str(server.port), text=f"{ELISE}\n".encode())
    assert reply == expected(index, ELISE)
    assert reply["hits"][0]["title"] == "Für Elise"


def test_node_gets_the_hits_of_the_library(server, index):
    script = Path(__file__).with_name("client.js")
    assert output_of("node", script, str(server.port), ODE) == expected(index, ODE)


def test_a_json_rpc_library_gets_the_hits_of_the_library(server, index):
    batch = [jsonrpcclient.request("search", {"query": ODE}), jsonrpcclient.request("piece", (0,))]
    found, missing = jsonrpcclient.parse(server.raw().ask(batch))
    assert found == jsonrpcclient.Ok(expected(index, ODE), batch[0]["id"])
    assert (missing.code, missing.id) == (-32003, batch[1]["id"])


@pytest.mark.parametrize("query", ["[F A C] [G B D] C", "[ C E G ]", '"title":ode', "e♭ f g a♭ b♭"])
def test_a_bare_line_is_a_query(server, index, query):
    assert server.raw().ask(query) == expected(index, query)


def test_lines_as_editors_save_them_are_answered_in_order(server, index):
    client = server.raw()
    client.socket.sendall(f"\ufeff{ELISE}\r\n\r\n  \nC H# D\n{ODE}".encode())
    client.socket.shutdown(socket.SHUT_WR)
    elise, fault, ode = map(json.loads, client.lines)
    assert [elise, ode] == [expected(index, ELISE), expected(index, ODE)]
    assert fault["error"]["data"] == {"type": "QueryError", "start": 2, "end": 4}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b'{"jsonrpc": "2.0", "method": "info, "params": "x", "y]', -32700),
        (b'[{"jsonrpc": "2.0", "method": "info", "id": 1}, {"jsonrpc"]', -32700),
        (b'{"jsonrpc": "2.0", "method": "piece", "params": [NaN], "id": 1}', -32700),
        (b'{"jsonrpc": "2.0", "method": "\xff", "id": 1}', -32700),
        (b"C D \xe9", -32700),
        (b"[" * 100_000 + b"]" * 100_000, -32700),
        (b'{"id": ' + b"9" * 5000 + b"}", -32700),
        (b"[]", -32600),
        (b"{}", -32600),
        (b"[" + b"1," * limits.SERVER_BATCH + b"1]", -32600),
        (b'{"jsonrpc": "2.0", "method": 1, "params": "x"}', -32600),
        (b'{"jsonrpc": "2.0", "method": "info", "params": null}', -32600),
        (b'{"jsonrpc": "2.0", "method": "info", "id": true}', -32600),
        (b'{"jsonrpc": "2.0", "method": "info", "id": 1e999}', -32600),
        (b'{"jsonrpc": "1.0", "method": "info"}', -32600),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_a_broken_line_gets_its_code_and_the_connection_goes_on(server, index, line, code):
    client = server.raw()
    reply = client.ask(line)
    assert (reply["jsonrpc"], reply["id"], reply["error"]["code"]) == ("2.0", None, code)
    assert client.ask(request("info"))["result"]["pieces"] == len(index)


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("remove", [1], -32601),
        ("search", None, -32602),
        ("search", {"query": 5}, -32602),
        ("search", {"query": "C D", "top": 5}, -32602),
        ("search", ["C D", None, 1], -32602),
        ("search", [f"C D E top={limits.SERVER_TOP + 1}"], -32602),
        ("search", ["C " * limits.QUERY_CHARACTERS], -32602),
        ("search", {"notes": {"pitch": "60"}}, -32602),
        ("search", {"notes": {"pitch": [[60]]}}, -32602),
        ("search", {"notes": {"pitch": [300]}}, -32602),
        ("search", {"notes": {"pitch": [60], "cls": 1}}, -32602),
        ("search", {"notes": {"pitch": [60, 62, 64], "onset": [0, 1]}}, -32602),
        ("search", {"notes": {"pitch": [60] * (limits.QUERY_NOTES + 1), "onset": 0}}, -32602),
        ("pieces", {"limit": limits.SERVER_PAGE + 1}, -32602),
        ("piece", [True], -32602),
        ("piece", [-1], -32602),
        ("notes", [10**6], -32003),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_a_wrong_call_gets_its_code(server, method, params, code):
    reply = server.raw().ask(request(method, params, id="x"))
    assert (reply["id"], reply["error"]["code"]) == ("x", code)
    assert "result" not in reply


@pytest.mark.parametrize("given", [0, "", None, -1.5, 2**70 + 1, "é\n", "\udc80"], ids=ascii)
def test_an_id_comes_back_as_it_was(server, given):
    assert repr(server.raw().ask(request("fields", id=given))["id"]) == repr(given)


def test_notifications_get_no_reply_even_if_they_fail(server, index):
    client = server.raw()
    good, bad = ({"jsonrpc": "2.0", "method": method} for method in ("info", "nothing"))
    for message in (good, bad, [good, bad]):
        client.send(message)
    replies = client.ask([request("search", [ODE], 7), good, 1, bad, request("nothing", id=8)])
    assert [reply["id"] for reply in replies] == [7, None, 8]
    assert replies[0]["result"] == expected(index, ODE)
    assert [reply["error"]["code"] for reply in replies[1:]] == [-32600, -32601]


def test_a_request_opens_no_file(server, tmp_path):
    path = tmp_path / "tune.abc"
    path.write_text("X:1\nK:C\nEEFG GFED CCDE|\n")
    client, query = server.raw(), f'file:"{path}"'
    assert "opens no files" in client.ask(query)["error"]["message"]
    notes = {"pitch": [76, 75, 76, 75, 76, 71, 74, 72, 69]}
    reply = client.ask(request("search", {"query": query, "notes": notes}))
    assert reply["result"]["hits"][0]["title"] == "Für Elise"


def test_http_is_closed_and_its_body_is_not_run(server):
    client = server.raw()
    client.send(f"POST /api HTTP/1.1\r\nHost: localhost\r\n\r\n{ELISE}")
    assert client.is_closed()
