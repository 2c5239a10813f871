"""The listener that picks notes from Basic Pitch's activations."""

from __future__ import annotations

from collections.abc import Iterator

from pcsearch.listening.activations import Block
from pcsearch.listening.candidates import activations_to_candidates
from pcsearch.listening.listener import Heard, Listener, Recording
from pcsearch.listening.picking import Picked, pick, picked_to_notes
from pcsearch.notes import Notes


def _follow(blocks: Iterator[Block]) -> Iterator[Picked]:
    return map(pick, activations_to_candidates(block.activations for block in blocks))


def _conclude(recording: Recording, parts: list[Picked], _: Notes) -> Heard:
    notes = picked_to_notes(parts, recording.frame_seconds)
    return Heard(notes[notes.onset < recording.seconds])


LISTENER = Listener("basic-pitch", 1, _conclude, _follow)
