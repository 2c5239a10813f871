"""Fuzz the socket protocol, on servers of its own that listen on loopback.

    python -m tools.fuzz.protocol --seconds 600 [--seed N]

Mutated lines are sent in random pieces, and some connections are dropped midway. A fault is a
hang, a reply that breaks JSON-RPC, an internal error, a result without the token, a connection or
request left over, or a wrong answer to a sound query afterwards. Exits with 1 if there was any.
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import json
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pcsearch
from pcsearch import demo, limits
from pcsearch.notes.notes import COLUMNS
from pcsearch.remote.address import listen_tcp
from pcsearch.remote.server import Server
from pcsearch.remote.service import METHODS, Service

QUERIES = [example.query for example in demo.EXAMPLES] + [
    *("[F A C] [G B D]", "like:2 notes=1..9 y=2", 'file:"a.mid"', "C D E window=1", "top=3", ""),
]
VALUES = [
    *(None, True, 0, 1, 3, 60, -1, 0.5, 1e308, 2**63, 10**400, float("nan"), float("inf")),
    *("", "2.0", "title", "composer", "\0", "\ud800", "é" * 300, [], {}),
]
ATOMS = [
    *(bytes([byte]) for byte in b'[]{}",:\\ \t\r\n\0\xff\xc3'),
    *(b"\xef\xbb\xbf", b"NaN", b"1e999", b"9" * 5000, b"[" * 3000, b'{"a":' * 3000, b" " * 70_000),
    *(b"GET / HTTP/1.1\r\n", b"\x16\x03\x01", b"\\ud800", b'"id":'),
]
NAMES = sorted({*COLUMNS, "notated", *(name for names, _ in METHODS.values() for name in names)})
HANG_SECONDS = 30


def value(rng: random.Random, depth: int = 0) -> object:
    roll = rng.random() if depth < 3 else 1
    if roll < 0.15:
        return [value(rng, depth + 1) for _ in range(rng.randrange(4))]
    if roll < 0.3:
        return {rng.choice(NAMES): value(rng, depth + 1) for _ in range(rng.randrange(3))}
    return rng.choice(VALUES)


def request(rng: random.Random) -> dict:
    count = rng.randrange(30)
    notes = {"pitch": [rng.randrange(128) for _ in range(count)]}
    for name in rng.sample([*COLUMNS, "notated"], rng.randrange(3)):
        notes[name] = rng.choice([value(rng), [rng.choice([0, 0.5, 1, 99]) for _ in range(count)]])
    sound = {"query": rng.choice(QUERIES), "notes": rng.choice([None, notes]), "field": "title"}
    method = rng.choice([*METHODS, "search", "search", "search", "authenticate"])
    names = METHODS[method][0] if method in METHODS else ["token"]
    params = {n: sound.get(n, 2) if rng.random() < 0.7 else value(rng) for n in names}
    message = {"jsonrpc": "2.0", "id": 1, "method": method}
    message["params"] = rng.choice([params, list(params.values())])
    for key in list(message):
        if rng.random() < 0.06:
            message[key] = value(rng)
        elif rng.random() < 0.04:
            del message[key]
    return message


def line(rng: random.Random) -> bytes:
    batch = [rng.choice([request, request, value])(rng) for _ in range(rng.randrange(4))]
    text = rng.choice([rng.choice(QUERIES), json.dumps(batch), *[json.dumps(request(rng))] * 2])
    data = bytearray(text.encode())
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        start = rng.randrange(len(data) + 1)
        data[start : start + rng.choice([0, 1, 20])] = rng.choice([*ATOMS, b"", rng.randbytes(4)])
    return bytes(data) + b"\n"


async def send(address: tuple, data: bytes, rng: random.Random, *, drop: bool = False) -> bytes:
    reader, writer = await asyncio.open_connection(*address)
    with contextlib.closing(writer):
        cuts = sorted(rng.randrange(len(data) + 1) for _ in range(3))
        for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
            writer.write(data[start:end])
            await asyncio.sleep(0)
        if drop:
            writer.transport.abort()
            return b""
        writer.write_eof()
        return await reader.read()


def check(output: bytes, locked: bool, seen: Counter) -> None:
    for text in output.strip().splitlines():
        message = json.loads(text, parse_constant=int)  # which refuses NaN
        assert message, "an empty reply"
        for reply in message if isinstance(message, list) else [message]:
            if "jsonrpc" in reply:
                assert "id" in reply and ("result" in reply) != ("error" in reply), "a bad reply"
            else:
                assert ("hits" in reply) != ("error" in reply), "a bad reply to a bare query"
            code = reply["error"]["code"] if "error" in reply else "result"
            assert code != -32603, "an internal error"
            assert not (locked and code == "result"), "a result without the token"
            seen[code] += 1


async def fuzz(index: pcsearch.Index, seconds: float, rng: random.Random) -> int:
    faults, seen = {}, Counter()
    logged = logging.StreamHandler()
    logged.addFilter(lambda record: faults.setdefault("an error in the log", record))
    logging.getLogger().addHandler(logged)
    servers = {}
    for token in (None, "a token that no line holds"):
        listener = listen_tcp("127.0.0.1", 0, has_token=False)
        servers[listener.getsockname()] = Server(Service(index, token=token), listener)
    running = [asyncio.create_task(server.run()) for server in servers.values()]
    plain, locked = servers

    async def client() -> None:
        while time.monotonic() < end:
            data = b"".join(line(rng) for _ in range(rng.randrange(1, 8)))
            address = locked if rng.random() < 0.2 else plain
            try:
                async with asyncio.timeout(HANG_SECONDS):
                    output = await send(address, data, rng, drop=rng.random() < 0.15)
                check(output, address == locked, seen)
            except (AssertionError, ValueError, OSError) as error:
                faults.setdefault(repr(error), data)

    end = time.monotonic() + seconds
    await asyncio.gather(*(client() for _ in range(8)))
    wanted = json.loads(json.dumps(index.search(QUERIES[0]).to_json()))
    if json.loads(await send(plain, QUERIES[0].encode(), rng)) != wanted:
        faults["a wrong answer afterwards"] = QUERIES[0]
    end = time.monotonic() + limits.STRANGER_SECONDS / 2
    while any(s.connections or len(s.service.scheduler) for s in servers.values()):
        if time.monotonic() > end:
            faults["connections or requests left over"] = None
            break
        await asyncio.sleep(0.05)
    for server in servers.values():
        server.stop()
    await asyncio.gather(*running)
    for fault, cause in faults.items():
        print(f"{fault}: {cause!r:.2000}")
    print(f"{seen.total():,} replies, {len(faults)} faults. By code: {dict(seen)}")
    return 1 if faults else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        pcsearch.Index(Path(folder) / "fuzz.pcs", create=True) as index,
    ):
        index.add(demo.TUNES)
        index.warm_up()
        return asyncio.run(fuzz(index, options.seconds, random.Random(options.seed)))


if __name__ == "__main__":
    sys.exit(main())
