"""MEI's octave lines, which may run over many bars."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from pcsearch.readers.mei.layer import Layer, Meter
from pcsearch.readers.mei.links import Links, target
from pcsearch.readers.notation import NOISE

#: A bar's layers, each with the numbers of its staff and of itself.
Layers = list[tuple[str, str, Layer]]


@dataclass
class OctaveLine:
    """`start` and `stop` are offsets in the bar that is being read."""

    octaves: int
    staves: list[str]
    layers: list[str]
    start: float
    #: The event at which it ends; or else how many bars on, and at which beat.
    last: str
    bars_left: int
    beat: str | None
    stop: float = math.inf

    @classmethod
    def of(cls, line: Element, layers: Layers, meter: Meter, links: Links) -> OctaveLine:
        octaves = {"8": 1, "15": 2, "22": 3}.get(line.get("dis", ""), 1)
        octaves *= -1 if line.get("dis.place") == "below" else 1
        staves, start = line.get("staff", "").split(), meter.offset(line.get("tstamp"))
        for staff, _, layer in layers:
            if target(line, "startid") in layer.offsets:
                staves, start = staves or [staff], layer.offsets[target(line, "startid")]
        last = target(line, "endid") if target(line, "endid") in links.by_id else ""
        end = re.fullmatch(r"(?:(\d{1,6})m\s*\+\s*)?([\d.]+)", line.get("tstamp2", ""))
        bars, beat = (int(end[1] or 0), end[2]) if end else (0, None)
        return cls(octaves, staves, line.get("layer", "").split(), start, last, bars, beat)

    def enter(self, layers: Layers, meter: Meter) -> None:
        if self.last:
            ends = (layer.offsets[self.last] for *_, layer in layers if self.last in layer.offsets)
            self.stop = next(ends, math.inf)
        elif not self.bars_left and self.beat:
            self.stop = meter.offset(self.beat)

    def leave(self) -> bool:
        """Whether it goes on into the next bar."""
        self.start, self.bars_left = 0, self.bars_left - 1
        return self.stop == math.inf if self.last else self.bars_left >= 0

    def shift(self, staff: str, layer: str, offset: float) -> int:
        ours = staff in (self.staves or [staff]) and layer in (self.layers or [layer])
        return self.octaves if ours and self.start - NOISE <= offset <= self.stop + NOISE else 0
