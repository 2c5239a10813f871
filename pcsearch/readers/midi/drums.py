"""Which notes of a MIDI file are drums. Each port is a synthesiser with 16 channels of its own."""

from __future__ import annotations

import re

import numpy as np

from pcsearch.readers.midi.events import BANK, FIRST, KIND, META, SECOND, SYSEX, TICK

_PORT, _DEVICE = META + 0x21, META + 0x09
_PORTS = 256
_XG_ON = re.compile(rb"\x43[\x10-\x1f]\x4c\x00\x00\x7e\x00")
_RESET = re.compile(rb"\x7e.\x09[\1\3]|\x41.\x42\x12[\x40\0]\0\x7f|" + _XG_ON.pattern, re.DOTALL)
_XG_PART_MODE = re.compile(rb"\x43[\x10-\x1f]\x4c\x08([\0-\x3f])\x07(.)", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12([\x40\x50])([\x10-\x1f])\x15(.)", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))
#: The banks that say whether a channel is drums: in GM2, and in XG.
_GM2_BANKS, _XG_DRUM_BANKS = {120: True, 121: False}, (126, 127)

#: By 16 * port + channel: the ticks at which it becomes drums, or stops being so.
_Changes = dict[int, list[tuple[int, bool]]]


def is_drum(data: bytes, events: np.ndarray, track_sizes: list[int]) -> np.ndarray:
    """For each row. Channel 10 is drums, until a message or a bank says otherwise."""
    kind = events[:, KIND]
    port = _ports(data, events, track_sizes)
    settings = np.flatnonzero((kind >= BANK) & (kind <= SYSEX))
    settings = settings[np.argsort(events[settings, TICK], kind="stable")]
    drum = kind == 9
    for channel, steps in _changes(data, events[settings], port[settings]).items():
        ticks, states = np.array([(0, channel % 16 == 9), *steps]).T
        ours = np.flatnonzero((kind == channel % 16) & (port == channel // 16))
        drum[ours] = states[np.searchsorted(ticks, events[ours, TICK], side="right") - 1]
    return drum


def _ports(data: bytes, events: np.ndarray, track_sizes: list[int]) -> np.ndarray:
    """Each row's port. A track gives it by number or by the name of a device, and may change it."""
    port = np.zeros(len(events), np.int64)
    marks = np.flatnonzero(events[:, KIND] == _PORT)
    named = not len(marks)
    if named:
        marks = np.flatnonzero(events[:, KIND] == _DEVICE)
    ends = np.cumsum(track_sizes)
    stops = np.minimum(ends[np.searchsorted(ends, marks, "right")], [*marks[1:], len(events)])
    devices: dict[bytes, int] = {}
    for start, stop in zip(marks.tolist(), stops.tolist(), strict=False):
        text = data[events[start, FIRST] : events[start, SECOND]]
        number = devices.setdefault(text, len(devices)) if named else int.from_bytes(text[:1])
        port[start:stop] = number % _PORTS
    return port


def _changes(data: bytes, settings: np.ndarray, ports: np.ndarray) -> _Changes:
    changes: _Changes = {}
    #: By port, the channels that were set since its last reset.
    changed: dict[int, set[int]] = {}
    xg = False

    def change(channel: int, drums: bool) -> None:
        changes.setdefault(channel, []).append((when, drums))
        changed.setdefault(channel // 16, set()).add(channel)

    for row, port in zip(settings.tolist(), ports.tolist(), strict=True):
        when, kind, bank, first, second = row
        if kind != SYSEX:
            if bank in _GM2_BANKS:
                change(16 * port + kind - BANK, _GM2_BANKS[bank])
            elif xg and (bank in _XG_DRUM_BANKS or kind - BANK != 9):
                change(16 * port + kind - BANK, bank in _XG_DRUM_BANKS)
        elif found := _XG_PART_MODE.match(data, first, second):
            part = found[1][0]  # from 16 up, one of a further port
            change(part if part > 15 else 16 * port + part, found[2] != b"\0")
        elif found := _GS_RHYTHM_PART.match(data, first, second):
            block = port ^ (found[1] == b"\x50")  # the other of a pair of ports
            change(16 * block + _GS_CHANNELS[found[2][0] & 15], found[3] != b"\0")
        elif _RESET.match(data, first, second):
            xg |= bool(_XG_ON.match(data, first, second))
            # What another track sets at the same tick is meant to come after the reset.
            for channel in changed.pop(port, ()):
                if changes[channel][-1][0] < when:
                    changes[channel].append((when, channel % 16 == 9))
                else:
                    changed.setdefault(port, set()).add(channel)
    return changes
