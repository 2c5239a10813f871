"""XML to a tree, with no entities and within limits. Tags lose their namespaces."""

from __future__ import annotations

import io
import math
import re
import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.readers.files import bytes_to_text, check_size

#: Some programs copy control characters from lyrics and titles, which XML forbids.
FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")
_CONTAINER = "META-INF/container.xml"


def declared_encoding(data: bytes) -> str:
    found = re.match(rb"\s*<\?xml[^>]*encoding\s*=\s*.([\w-]+)", data[:200])
    return found[1].decode() if found else ""


def unpack(data: bytes, suffixes: tuple[str, ...]) -> bytes:
    """The score in a zip file, such as an .mxl. Other data is the score itself."""

    def member(name: str) -> bytes:
        entry = archive.getinfo(name)
        check_size(entry.file_size, limits.XML_BYTES, "Unpacked, the score")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ReadError("This is not a valid packed score: it is not packed with deflate.")
        with archive.open(entry) as file:
            return file.read(entry.file_size)

    if not data.startswith(b"PK"):
        return data
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        roots = bytes_to_tree(member(_CONTAINER)).iter("rootfile") if _CONTAINER in names else ()
        # Programs disagree on the encoding of names in a zip, so the listed one may not be found.
        listed = [name for entry in roots if (name := entry.get("full-path", "")) in names]
        scores = [
            name
            for name in listed + sorted(names, key=lambda name: name.count("/"))
            if name.lower().endswith(suffixes) and not name.startswith(("META-INF", "__MACOSX"))
        ] + listed
        if not scores:
            raise ReadError("This is not a valid packed score: it holds no score.")
        return member(scores[0])
    except ReadError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise ReadError("This is not a valid packed score: it is damaged or encrypted.") from None


def bytes_to_tree(data: bytes) -> Element:
    """Expat opens no file or address by itself, and is given no handler that would."""
    builder = TreeBuilder()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > limits.XML_NESTING:
            raise ReadError(f"The XML is nested past the limit of {limits.XML_NESTING} levels.")
        builder.start(tag.rpartition(":")[2], attributes)

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag)

    def refuse(*_: object) -> None:
        raise ReadError("The XML declares entities, which scores do not need. Export it again.")

    parser = expat.ParserCreate()
    parser.buffer_text = parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse(FORBIDDEN.sub("", bytes_to_text(data, declared_encoding(data)).lstrip()), True)
    except (expat.ExpatError, UnicodeError) as error:
        raise ReadError(f"This is not valid XML: {error}.") from None
    return builder.close()


def to_number(text: str | None, default: float = 0) -> float:
    """The number in an element or an attribute, or `default` if it is absent or empty."""
    if not text or text.isspace():
        return default
    try:
        number = float(text.replace(",", "."))  # written under a locale with decimal commas
    except ValueError:
        number = math.nan
    if not abs(number) < 1e12:
        raise ReadError(f"The score has {text.strip()[:20]!r} where a number belongs.")
    return number


def to_bar_number(text: str, default: int) -> int:
    """Bar 12a is 12."""
    found = re.match(r"\s*(\d{1,9})", text)
    return int(found[1]) if found else default
