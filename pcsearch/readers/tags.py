"""A recording's metadata, from its tags."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from pcsearch.listening.decoding import open_sound
from pcsearch.readers.files import path_to_title
from pcsearch.readers.headers import legible, tidy

#: For each field, the tags that may hold it, best first, as FFmpeg names them.
TAGS = {
    "title": ("title",),
    "composer": ("composer", "wm/composer"),
    "artist": ("artist", "album_artist", "performer", "author"),
    "album": ("album",),
    "genre": ("genre",),
    "year": ("date", "year", "date_recorded", "date_released", "wm/year"),
    "track": ("track",),
}
#: The number in "1741-05-02" or "2/5/1741", and in "03/12".
NUMBERS = {"year": r"[12][0-9]{3}", "track": r"[0-9]{1,6}"}


def read_tags(path: Path) -> dict[str, Any]:
    """The metadata that `read` gives, without decoding any sound."""
    with open_sound(path) as (container, stream):
        # Ogg keeps tags on the stream. Elsewhere a stream's title is a label such as "Stereo".
        found = container.metadata | (stream.metadata if container.format.name == "ogg" else {})
    # FFmpeg passes on the bytes of tags that have no fixed encoding, as in WAV, AIFF and ID3v1.
    tags = {name.lower(): text.encode(errors="surrogateescape") for name, text in found.items()}
    metadata: dict[str, Any] = {"title": path_to_title(Path(path)), "kind": "audio"}
    for field, names in TAGS.items():
        text = next(filter(None, (tidy(legible(tags.get(name, b""))) for name in names)), "")
        if field in NUMBERS:
            if number := re.search(NUMBERS[field], text):
                metadata[field] = int(number[0])
        elif text:
            metadata[field] = text
    return metadata
