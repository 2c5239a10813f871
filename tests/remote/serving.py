"""A real server on a thread, a raw client, and an index whose searches end when they are told."""

import asyncio
import contextlib
import json
import socket
import threading
import time

from pcsearch.errors import CancelledError
from pcsearch.remote.address import address_to_text, listen_tcp
from pcsearch.remote.server import Server
from pcsearch.remote.service import Service

ELISE = "E D# E D# E B D C A top=3"
ODE = "E E F G G F E D C C D E top=3"
#: `HeldIndex` does not finish this until it is released.
ENDLESS = "C D E top=77"


class Running:
    def __init__(self, index, *, tls=None, port=0, **options):
        listener = listen_tcp("127.0.0.1", port, has_token=False)
        self.host, self.port = listener.getsockname()
        self.address = address_to_text((self.host, self.port))
        self.server = Server(Service(index, **options), listener, tls)
        self.loop = asyncio.new_event_loop()
        self.faults, self.clients = [], []
        self.loop.set_exception_handler(lambda _, context: self.faults.append(context))
        self.thread = threading.Thread(
            target=self.loop.run_until_complete, args=[self.server.run()], daemon=True
        )
        self.thread.start()

    def raw(self):
        self.clients.append(Raw(socket.create_connection((self.host, self.port), 20)))
        return self.clients[-1]

    def stop(self):
        self.loop.call_soon_threadsafe(self.server.stop)

    def close(self):
        if self.loop.is_closed():
            return
        self.stop()
        self.stop()
        self.thread.join(20)
        for client in self.clients:
            client.close()
        assert not self.thread.is_alive()
        self.loop.run_until_complete(asyncio.sleep(0.001))
        self.loop.close()
        assert self.faults == []


class Raw:
    def __init__(self, channel):
        self.socket, self.lines = channel, channel.makefile("rb")

    def send(self, message):
        if not isinstance(message, bytes):
            message = (message if isinstance(message, str) else json.dumps(message)).encode()
        self.socket.sendall(message + b"\n")

    def read(self):
        return json.loads(self.lines.readline())

    def ask(self, message):
        self.send(message)
        return self.read()

    def is_closed(self):
        with contextlib.suppress(ConnectionError):
            return self.lines.read() == b""
        return True

    def close(self):
        self.lines.close()
        self.socket.close()


class HeldIndex:
    def __init__(self, index):
        self.index, self.release = index, threading.Event()
        self.started, self.cancelled = [], []

    def __getattr__(self, name):
        return getattr(self.index, name)

    def search(self, query, *, notes=None, cancel=None):
        if query.text == ENDLESS:
            self.started.append(query)
            while not self.release.wait(0.005):
                if cancel():
                    self.cancelled.append(query)
                    raise CancelledError("The search was cancelled.")
        return self.index.search(query, notes=notes, cancel=cancel)


def request(method, params=None, id=1):
    given = {} if params is None else {"params": params}
    return {"jsonrpc": "2.0", "id": id, "method": method, **given}


def expected(index, query):
    return json.loads(json.dumps(index.search(query).to_json()))


def wait_until(condition):
    end = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.005)
