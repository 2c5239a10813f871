import asyncio
import socket
import threading
import time

import pytest
from remote.serving import ELISE, ENDLESS, expected, request, wait_until

from pcsearch import limits
from pcsearch.remote import scheduler, service
from pcsearch.remote.errors import BusyError


def test_a_line_past_the_limit_is_refused(server):
    client = server.raw()
    client.socket.sendall(b"C" * (limits.REQUEST_BYTES + 1))
    assert "16,777,216 bytes" in client.read()["error"]["message"]
    assert client.is_closed()


def test_a_search_past_the_time_limit_is_cancelled(start, held):
    assert start(seconds=0.2).raw().ask(ENDLESS)["error"]["code"] == -32002
    wait_until(lambda: len(held.cancelled) == len(held.started))


def test_a_half_closed_client_gets_a_slow_answer(server, held, index):
    client = server.raw()
    client.send(ENDLESS)
    client.socket.shutdown(socket.SHUT_WR)
    assert client.lines.read(2) == b"  "
    held.release.set()
    assert client.read() == expected(index, ENDLESS)
    assert client.is_closed()


@pytest.mark.parametrize("more_lines", [0, 8000])
def test_the_search_of_a_vanished_client_is_cancelled(server, held, more_lines):
    client = server.raw()
    client.send(ENDLESS)
    wait_until(lambda: held.started)
    client.socket.sendall(f"{ENDLESS}\n".encode() * more_lines)
    client.close()
    wait_until(lambda: held.cancelled and not server.server.connections)
    assert len(held.started) == 1


def test_expensive_searches_do_not_starve_a_cheap_one(start, held, index, monkeypatch):
    monkeypatch.setenv("PCSEARCH_THREADS", "1")
    server = start()
    slow = [server.raw() for _ in range(6)]
    for client in slow:
        client.send(ENDLESS)
    wait_until(lambda: len(held.started) == 6)
    assert server.raw().ask(ELISE) == expected(index, ELISE)
    held.release.set()
    assert [client.read() for client in slow] == [expected(index, ENDLESS)] * 6


def test_a_slow_parse_holds_up_nobody(server, index, monkeypatch):
    entered, release, parse = threading.Event(), threading.Event(), service.parse
    monkeypatch.setattr(service, "parse", lambda q: (entered.set(), release.wait(), parse(q))[2])
    client = server.raw()
    client.send(ELISE)
    assert entered.wait(20)
    try:
        assert server.raw().ask(request("info"))["result"]["pieces"] == len(index)
    finally:
        release.set()
    assert client.read() == expected(index, ELISE)


def test_overload_gets_busy_and_passes(start, held, index, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_REQUESTS", 2)
    server = start()
    slow = [server.raw() for _ in range(2)]
    for client in slow:
        client.send(ENDLESS)
    wait_until(lambda: len(held.started) == 2)
    late = server.raw()
    assert late.ask(ELISE)["error"]["code"] == -32000
    held.release.set()
    assert all(client.read()["hits"] for client in slow)
    assert late.ask(ELISE) == expected(index, ELISE)


def test_the_newest_of_too_many_long_requests_get_busy(monkeypatch):
    monkeypatch.setenv("PCSEARCH_THREADS", "1")
    monkeypatch.setattr(scheduler, "_STEPS", (0.01, 0.02, 0.03))
    monkeypatch.setattr(limits, "SERVER_LONG_REQUESTS", 2)

    def endless(cancel):
        while not cancel():
            time.sleep(0.005)

    async def main():
        runner = scheduler.Scheduler(20)
        tasks = [asyncio.create_task(runner.run(endless)) for _ in range(3)]
        with pytest.raises(BusyError):
            await tasks[2]
        assert [task.cancel() for task in tasks] == [True, True, False]
        runner.close()

    asyncio.run(main())


def test_a_full_server_refuses_while_all_work_and_else_drops_the_silent(server, held, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_CONNECTIONS", 2)
    monkeypatch.setattr("pcsearch.remote.server._SILENT_SECONDS", -1)
    first, second = server.raw(), server.raw()
    first.send(ENDLESS)
    second.send(ENDLESS)
    wait_until(lambda: len(held.started) == 2)
    assert server.raw().ask(ELISE)["error"]["code"] == -32000
    held.release.set()
    assert first.read() == second.read()
    assert second.ask(ELISE)["hits"]
    assert server.raw().ask(ELISE)["hits"]
    assert first.is_closed()
    assert second.ask(ELISE)["hits"]


def test_a_client_that_never_ends_its_line_is_closed(server, monkeypatch):
    monkeypatch.setattr(limits, "SERVER_IDLE_SECONDS", 0.2)
    client = server.raw()
    client.socket.sendall(b"C D E")
    assert client.is_closed()


def test_a_client_that_never_reads_holds_up_nobody_and_is_closed(start, index, monkeypatch):
    class Wordy:
        search, calls = index.search, 0

        def fields(self):
            self.calls += 1
            return ["x" * 2**20]

    monkeypatch.setattr(limits, "SERVER_IDLE_SECONDS", 0.5)
    server = start(wordy := Wordy())
    server.raw().send([request("fields")] * 500)
    assert server.raw().ask(ELISE) == expected(index, ELISE)
    wait_until(lambda: not server.server.connections)
    assert 0 < wordy.calls < 100


def test_a_half_closed_client_gets_all_of_a_large_reply(start):
    class Wordy:
        def fields(self):
            return ["x" * 2**24]

    client = start(Wordy()).raw()
    client.send(request("fields"))
    client.socket.shutdown(socket.SHUT_WR)
    assert len(client.read()["result"][0]) == 2**24
    assert client.is_closed()


def test_stopping_finishes_what_is_under_way(server, held, index):
    working, idle = server.raw(), server.raw()
    assert idle.ask(ELISE)["hits"]
    working.send(ENDLESS)
    wait_until(lambda: held.started)
    server.stop()
    assert idle.is_closed()
    held.release.set()
    assert working.read() == expected(index, ENDLESS)
    idle.close()
    working.close()
    server.thread.join(20)
    assert not server.thread.is_alive()


def test_a_fault_in_the_server_is_logged_and_not_sent(start, caplog):
    class Faulty:
        def info(self):
            raise KeyError("private")

    error = start(Faulty()).raw().ask(request("info"))["error"]
    assert error["code"] == -32603
    assert "private" not in str(error)
    assert "private" in caplog.text
