"""A tape's tracks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pcsearch.notes.display import bars_to_text

Kind = Literal["piece", "unknown", "talk", "applause", "silence", "gap"]

ONE_PIECE = 0.7  # of a file's music: a file that has this much of one piece, and no other, is it
LABELS = {
    "unknown": "Unknown music",
    "talk": "Talk",
    "applause": "Applause or noise",
    "silence": "Silence",
    "gap": "No music",
}


def field_to_text(value: Any) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value or "")


@dataclass(frozen=True)
class Track:
    """A stretch of a tape, in seconds. Only a track of the `kind` `piece` has an `id`.

    `confidence` is that the piece is rightly named. `shift` is the semitones from the tape up to
    the piece, 0 to 11. `bars` are the first and last of the piece that are played, and `place` the
    same in its seconds. `metadata` has the piece's fields.
    """

    start: float
    end: float
    kind: Kind
    id: int | None = None
    path: str | None = None
    title: str | None = None
    confidence: float = 0.0
    shift: int | None = None
    bars: tuple[int, int] | None = None
    place: tuple[float, float] | None = None
    metadata: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)

    @property
    def name(self) -> str:
        """The title, or what is heard in place of a known piece."""
        return self.title or LABELS[self.kind]

    @property
    def composer(self) -> str:
        return field_to_text(self.metadata.get("composer"))

    @property
    def credit(self) -> str:
        return f"{self.composer}: {self.name}" if self.composer else self.name

    @property
    def label(self) -> str:
        """The composer, the name and the bars, as far as they are known."""
        return f"{self.credit}, {bars_to_text(self.bars)}" if self.bars else self.credit


@dataclass(frozen=True)
class Tracklist:
    """The tracks of a file, in order. They never overlap. `path` is empty for notes in memory.

    `id` is the file's own, if it is one piece of the store.
    """

    path: str
    seconds: float
    tracks: tuple[Track, ...]
    id: int | None = None

    @property
    def named(self) -> tuple[Track, ...]:
        return tuple(track for track in self.tracks if track.id is not None)

    @property
    def music(self) -> tuple[Track, ...]:
        """The named tracks, and the unknown ones."""
        return tuple(track for track in self.tracks if track.kind in ("piece", "unknown"))

    @property
    def sole_piece(self) -> Track | None:
        """The surest track of the piece that the file is, unless it is a tape of several."""
        named, music = (sum(t.end - t.start for t in some) for some in (self.named, self.music))
        if len({track.id for track in self.named}) != 1 or named < ONE_PIECE * music:
            return None
        return max(self.named, key=lambda track: track.confidence)

    def __iter__(self) -> Iterator[Track]:
        return iter(self.tracks)

    def to_json(self) -> dict[str, Any]:
        tracks = list(map(asdict, self.tracks))
        return {"path": self.path, "id": self.id, "seconds": self.seconds, "tracks": tracks}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Tracklist:
        tracks = (
            Track(**item | {key: item[key] and tuple(item[key]) for key in ("bars", "place")})
            for item in data["tracks"]
        )
        return cls(data["path"], data["seconds"], tuple(tracks), data["id"])
