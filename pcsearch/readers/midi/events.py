"""The bytes of one MIDI track to rows of events, as tolerantly as a player reads them."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

#: The columns of a row. A note has its channel as KIND, its last tick as VALUE, and its pitch and
#: velocity as FIRST and SECOND. A meta or system-exclusive event has its bytes at FIRST:SECOND.
TICK, KIND, VALUE, FIRST, SECOND = range(5)
#: A KIND is a note's channel, BANK + channel (the bank is VALUE), SYSEX, or META + type.
BANK, SYSEX, META = 16, 32, 256

#: Loading numba costs more than interpreting a file, even an hour of piano. So it is loaded only
#: once a process has read so many bytes of earlier files, or for a file of the second size.
_INTERPRETED_BYTES, _HUGE_BYTES = 2**20, 2**21
_bytes_scanned = 0


def tracks_to_events(data: bytes, spans: list[tuple[int, int]]) -> list[np.ndarray]:
    """For each span of a file, its rows in the order of the file. A cut event ends its track."""
    global _bytes_scanned
    interpret = _bytes_scanned < _INTERPRETED_BYTES and len(data) < _HUGE_BYTES
    _bytes_scanned += len(data)
    scan = _scan if interpret else _compiled()
    tracks = []
    for start, end in spans:
        rows = np.empty(((end - start) // 3 + 1, 5), np.int64)  # no row takes under three bytes
        tracks.append(rows[: scan(data, start, end, rows)])
    return tracks


@functools.cache
def _compiled() -> Callable[..., int]:
    import numba

    try:
        return numba.njit(_scan, cache=True, nogil=True, boundscheck=True)
    except RuntimeError:  # there is no folder that the cache can be written to
        return numba.njit(_scan, nogil=True, boundscheck=True)


def _scan(data: bytes, at: int, end: int, rows: np.ndarray) -> int:
    # The sounding notes of each key form a queue, linked through VALUE: the oldest ends first.
    oldest = np.full(16 * 128, -1)
    newest = np.full(16 * 128, -1)
    count = tick = running = 0
    while at < end:
        delta = 0
        for _ in range(4):
            delta = delta << 7 | data[at] & 127
            at += 1
            if data[at - 1] < 128 or at == end:
                break
        if at == end:
            break
        tick += delta
        status = running
        if data[at] >= 128:
            status = data[at] & 255
            at += 1
        if status == 0xFF or status == 0xF0 or status == 0xF7:
            kind = SYSEX
            if status == 0xFF and at < end:
                kind = META + data[at]
                at += 1
            if kind == META + 0x2F or at == end:
                break
            length = 0
            for _ in range(4):
                length = length << 7 | data[at] & 127
                at += 1
                if data[at - 1] < 128 or at == end:
                    break
            if at + length > end:
                break
            rows[count, TICK], rows[count, KIND], rows[count, VALUE] = tick, kind, 0
            rows[count, FIRST], rows[count, SECOND] = at, at + length
            count += 1
            at += length
        elif status > 0xF0:  # messages meant for the cable, which some recorders keep
            at += 2 if status == 0xF2 else 1 if status <= 0xF3 else 0
        elif status == 0:
            break
        else:
            running = status
            command, channel = status >> 4, status & 15
            at += 1 if command == 0xC or command == 0xD else 2
            if at > end:
                break
            first, second = data[at - 2] & 127, min(data[at - 1] & 255, 127)
            key = channel * 128 + first
            if command == 0x9 and second:
                rows[count, TICK], rows[count, KIND], rows[count, VALUE] = tick, channel, -1
                rows[count, FIRST], rows[count, SECOND] = first, second
                if oldest[key] < 0:
                    oldest[key] = count
                else:
                    rows[newest[key], VALUE] = count
                newest[key] = count
                count += 1
            elif command <= 0x9 and oldest[key] >= 0:
                row = oldest[key]
                oldest[key] = rows[row, VALUE]
                rows[row, VALUE] = tick
            elif command == 0xB and first == 0:
                rows[count, TICK], rows[count, KIND] = tick, BANK + channel
                rows[count, VALUE] = second
                count += 1
    # A note that is never released ends when its key is struck again, or with the track.
    for row in oldest[oldest >= 0]:
        while row >= 0:
            following = rows[row, VALUE]
            rows[row, VALUE] = tick if following < 0 else rows[following, TICK]
            row = following
    return count
