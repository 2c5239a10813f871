"""What the library hands back: pieces, hits and results."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, overload

from pcsearch.notes.track_lines import lines_to_tracks

if TYPE_CHECKING:
    from pcsearch.notes import Notes

#: A hit with this confidence or more is convincing.
CONVINCING = 0.5

#: The verdict looks at so many hits, however many are asked for.
RIVALS = 10

Verdict = Literal["match", "ambiguous", "none", "listing"]


def verdict_of(confidence: float, whole: int) -> Verdict:
    """From the greatest confidence among the first hits, and how many of them hold every note."""
    return "match" if confidence >= CONVINCING else "ambiguous" if whole > 1 else "none"


@dataclass(frozen=True, slots=True)
class Provenance:
    """The reader or listener that made a piece's notes. They are `noisy` if they were transcribed
    from sound, by pcsearch or by another program, so that some are wrong and some are missing."""

    name: str
    version: int
    noisy: bool

    @classmethod
    def of(cls, source: dict[str, Any]) -> Provenance:
        """The notes of a recording are noisy unless the source's `noisy` says otherwise."""
        noisy = source.get("noisy", "sound_hash" in source or "tuning" in source)
        return cls(source.get("reader", ""), source.get("version", 0), bool(noisy))


@dataclass(frozen=True)
class Piece:
    """One stored item.

    `metadata` holds the fields that filters see: always `title` and `kind` (`audio`, `midi` or
    `score`). `source` says where the notes came from: the file's hash, the reader and its version,
    the tuning. `path` is empty for notes that were added from memory.
    """

    id: int
    path: str
    metadata: dict[str, Any]
    source: dict[str, Any]
    note_count: int
    seconds: float

    @property
    def title(self) -> str:
        return str(self.metadata["title"])

    @property
    def start(self) -> float:
        """Where a cue sheet's track starts in its recording, else 0. It ends at `seconds`."""
        start = self.source.get("start")
        return min(max(start, 0.0), self.seconds) if isinstance(start, float) else 0.0

    @property
    def provenance(self) -> Provenance:
        return Provenance.of(self.source)


@dataclass(frozen=True, slots=True)
class Occurrence:
    """Another place in a hit's piece that holds the query. Fields are as in `Hit`."""

    start: float
    end: float
    shift: int
    bar: int | None = None
    matches: tuple[tuple[int, int], ...] = ()
    heard: tuple[tuple[int, float, float], ...] = ()


@dataclass(frozen=True, slots=True)
class Hit:
    """A piece that a search found, and where.

    `start` and `end` are seconds. `shift` is the semitones up from the query, 0 to 11.
    `confidence` is from 0 to 1. `matches` pairs query notes with indices into `Index.notes(id)`,
    both counted from 0. `channel` names the way in which it was matched. `occurrence_count` counts
    this place, the other `occurrences`, and any that are too many to list. Where the tune was
    followed in a recording's melody evidence, `heard` is the line that was heard: a pitch, an onset
    and a duration for each query note. `matches` then lacks the notes that were not transcribed.

    `group` is shared by the hits of one search that hold the same music, and is the id of the one
    with the likeliest name. A hit that stands alone has its own id.
    """

    id: int
    path: str
    title: str
    score: float
    confidence: float
    shift: int
    start: float
    end: float
    bar: int | None = None
    matches: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    occurrences: tuple[Occurrence, ...] = field(default=(), repr=False)
    metadata: dict[str, Any] = field(default_factory=dict, repr=False, hash=False)
    channel: str = ""
    occurrence_count: int = field(default=1, repr=False)
    heard: tuple[tuple[int, float, float], ...] = field(default=(), repr=False)
    group: int = field(default=0, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.group:
            object.__setattr__(self, "group", self.id)

    @property
    def track(self) -> str | None:
        """The name of the track that the hit starts in, where the piece is a tape with `tracks`."""
        tracks = lines_to_tracks(self.metadata["tracks"]) if "tracks" in self.metadata else []
        return next((name for start, end, name in tracks if start <= self.start < end), None)


@dataclass(frozen=True)
class Results(Sequence[Hit]):
    """The hits of one search, best first.

    `ranker` is the one that ran. `cut` says that only some candidates were rescored. `ties` is how
    many pieces share the first score. `verdict` is `match`; `ambiguous` if many pieces fit;
    `none` if nothing is convincing; or `listing` if the query had no music. Then `ties` counts
    the pieces that fit its words and filters. `reading` tells the user how the query was read, and
    `choice` is which of `Query.readings` that was.
    """

    hits: tuple[Hit, ...]
    ranker: str
    cut: bool
    ties: int
    verdict: Verdict
    reading: str = field(default="", compare=False)
    choice: int = field(default=0, compare=False)

    @property
    def has_places(self) -> bool:
        """Whether the hits are places in pieces, as they are if the query had music."""
        return self.ranker not in ("filters", "words")

    def by_group(self) -> list[list[int]]:
        """The indices of each group's hits, with the likeliest name first. Best groups lead."""
        groups: dict[int, list[int]] = {}
        for k, hit in enumerate(self.hits):
            own = groups.setdefault(hit.group, [])
            own.insert(0 if hit.id == hit.group else len(own), k)
        return list(groups.values())

    @property
    def convincing(self) -> bool:
        return self.verdict == "match"

    @property
    def advice(self) -> str:
        """What to tell the user about the verdict, or nothing."""
        if self.verdict == "ambiguous":
            return "Many pieces fit. More notes, or the rhythm, would help."
        if self.verdict == "none" and not self.has_places:
            return "No piece fits the words." + " These come closest." * bool(self.hits)
        if self.verdict == "none":
            return "No convincing match."
        return "" if self.hits else "No piece fits the filters."

    def drawn_from(self, notes_of: Callable[[int], Notes]) -> Results:
        """Say where a notebook may get the notes for the hits' piano rolls."""
        vars(self)["_notes_of"] = notes_of
        return self

    def __getstate__(self) -> dict[str, Any]:
        return _fields(self)

    def _repr_html_(self) -> str:
        from pcsearch.notes.html import results_to_html

        return results_to_html(self, vars(self).get("_notes_of"))

    def to_json(self) -> dict[str, Any]:
        """The object of `search --json`, of the socket and of HTTP."""
        hits = [
            _fields(hit)
            | {"track": hit.track, "occurrences": [_fields(other) for other in hit.occurrences]}
            for hit in self.hits
        ]
        return _fields(self) | {"hits": hits, "convincing": self.convincing, "advice": self.advice}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Results:
        hits = tuple(
            _place(Hit, hit, occurrences=tuple(_place(Occurrence, o) for o in hit["occurrences"]))
            for hit in data["hits"]
        )
        known = {column.name: data[column.name] for column in fields(cls) if column.name in data}
        return replace(cls(**known), hits=hits)

    @overload
    def __getitem__(self, which: int) -> Hit: ...
    @overload
    def __getitem__(self, which: slice) -> tuple[Hit, ...]: ...
    def __getitem__(self, which: int | slice) -> Hit | tuple[Hit, ...]:
        return self.hits[which]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


def _fields(item: Any) -> dict[str, Any]:
    return {column.name: getattr(item, column.name) for column in fields(item)}


def _place(kind: Any, data: dict[str, Any], **parsed: Any) -> Any:
    known = {column.name: data[column.name] for column in fields(kind) if column.name in data}
    nested = {name: tuple(map(tuple, data.get(name, ()))) for name in ("matches", "heard")}
    return kind(**known | nested | parsed)
