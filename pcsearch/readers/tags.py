"""A recording's metadata, from its tags."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from pcsearch.errors import ReadError
from pcsearch.listening.container import open_sound
from pcsearch.readers.cue import Track, text_to_tracks
from pcsearch.readers.files import bytes_to_text, detect_encoding, path_to_title
from pcsearch.readers.headers import filled, label_to_field

#: For each field, the tags that may hold it, best first, as FFmpeg names them. Any other tag is a
#: field of its own name. In an MP4 tag, FFmpeg writes © as 169.
TAGS = {
    "title": ("title",),
    "composer": ("composer", "wm_composer"),
    "artist": ("artist", "album_artist", "performer", "author"),
    "album": ("album",),
    "genre": ("genre",),
    "year": ("date", "year", "date_recorded", "date_released", "wm_year"),
    "track": ("track", "part_number"),
    "disc": ("disc", "wm_partofset"),
    "work": ("work", "169_wrk", "wm_work"),
    "movement": ("movementname", "movement_name", "169_mvn", "mvnm", "movement"),
    "conductor": ("conductor", "169_con", "wm_conductor"),
    "lyricist": ("lyricist", "text", "wm_writer"),
    "subtitle": ("subtitle", "tit3", "wm_subtitle"),
}
#: The number in "1741-05-02" or "2/5/1741", and in "03/12".
NUMBERS = {"year": r"[12][0-9]{3}", "track": r"[0-9]{1,6}", "disc": r"[0-9]{1,6}"}
#: What a container or an encoder notes for itself, and pictures.
_BOOKKEEPING = re.compile(
    r"encoder|major_brand|minor_version|compatible_brands|handler_name|vendor_id|duration|cuesheet"
    r"|itunsmpb|itunnorm|id3v2_priv.*|metadata_block_picture|cover_?art.*|covr|"
)
#: Names that mean something else in a query.
_TAKEN = ("kind", "path", "id", "file", "like", "notes", "length")
_MOST_TAGS = 200


def read_tags(path: Path) -> dict[str, Any]:
    """The metadata that `read` gives, without decoding any sound."""
    tags = _read_texts(path)
    metadata: dict[str, Any] = {"title": path_to_title(Path(path)), "kind": "audio"}
    for field, names in TAGS.items():
        name = next(filter(tags.__contains__, names), "")
        text = tags.get(name, "")
        if field in NUMBERS:
            if number := re.search(NUMBERS[field], text):
                metadata[field] = int(number[0])
        elif text:
            metadata[field] = text
        if name and name not in ("album_artist", "performer", "date"):
            del tags[name]
    if tags.get("date") == str(metadata.get("year")):
        del tags["date"]
    for name, text in tags.items():
        metadata[f"{name}_tag" if name in _TAKEN or name in TAGS else name] = text
    return metadata


def embedded_tracks(path: Path) -> tuple[Track, ...]:
    """Those of a cue sheet among the tags, if it is sound and about one file."""
    with open_sound(path) as (container, _):
        sheets = [text for name, text in container.metadata.items() if name.lower() == "cuesheet"]
    try:
        tracks = text_to_tracks(bytes_to_text("".join(sheets).encode(errors="surrogateescape")))
    except ReadError:
        return ()
    return tuple(tracks) if len({track.file for track in tracks}) == 1 else ()


def _read_texts(path: Path) -> dict[str, str]:
    with open_sound(path) as (container, stream):
        form = container.format.name
        # Ogg keeps tags on the stream. Elsewhere a stream's title is a label such as "Stereo".
        found = container.metadata | (stream.metadata if form == "ogg" else {})
    raw: dict[str, str | bytes] = {}
    for label, text in found.items():
        name = re.sub(r"\W+", "_", label_to_field(label.encode(errors="ignore").decode())).strip(
            "_"
        )
        if not _BOOKKEEPING.fullmatch(name) and len(raw) < _MOST_TAGS:
            # In ID3, what FFmpeg calls the performer is the conductor.
            raw["conductor" if (form, name) == ("mp3", "performer") else name] = _raw(text, form)
    legacy = {name: data for name, data in raw.items() if isinstance(data, bytes)}
    encoding = detect_encoding(b"\n".join(legacy.values()))
    texts = raw | {name: data.decode(encoding, "replace") for name, data in legacy.items()}
    return {name: kept[0] for name, text in texts.items() if (kept := filled([str(text)]))}


def _raw(text: str, form: str) -> str | bytes:
    """A tag's bytes, if its encoding is in doubt.

    FFmpeg passes on those of tags that have no fixed encoding, as in WAV, AIFF and ID3v1. Old
    programs wrote any encoding into an ID3v2 tag, and called it Latin-1.
    """
    if re.search("[\udc80-\udcff]", text):
        return text.encode(errors="surrogateescape")
    return text.encode("latin-1") if form == "mp3" and max(text, default="") <= "\xff" else text
