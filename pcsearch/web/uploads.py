"""A file sent as a query. It is on disk only while a worker process reads it."""

from __future__ import annotations

import asyncio
import tempfile
from pathlib import Path, PurePosixPath

import anyio
import anyio.to_process
from starlette.requests import Request

from pcsearch import limits
from pcsearch.errors import ReadError
from pcsearch.notes import Notes
from pcsearch.query import parse
from pcsearch.query.files import file_to_notes
from pcsearch.readers import SUFFIXES
from pcsearch.remote.errors import BusyError, TimeLimitError
from pcsearch.runtime.threads import thread_count
from pcsearch.web.exchange import body_chunks, while_connected


async def read_upload(request: Request, places: anyio.Semaphore) -> Notes:
    """Of the file's name only the suffix is used, and only if a reader has it."""
    suffix = PurePosixPath(request.query_params.get("name", "")).suffix.lower()
    if suffix not in SUFFIXES:
        raise ReadError("pcsearch does not read this kind of file. Use audio, MIDI or MusicXML.")
    if not places.value:
        raise BusyError("The server is busy with other files. Try again in a moment.")
    try:
        async with places, asyncio.timeout(limits.UPLOAD_SECONDS):
            with tempfile.TemporaryDirectory(prefix="pcsearch-upload-") as folder:
                path = Path(folder, f"query{suffix}")
                async with await anyio.open_file(path, "wb") as file:
                    async for chunk in body_chunks(request, limits.UPLOAD_BYTES):
                        await file.write(chunk)
                work = anyio.to_process.run_sync(_read, path, cancellable=True)
                return await while_connected(request, work)
    except TimeoutError:
        raise TimeLimitError("The file takes too long to read. Send a shorter part.") from None
    except anyio.BrokenWorkerProcess:
        raise ReadError("The file is damaged. Save it again from its program.") from None
    except OSError as error:
        raise ReadError(f"The server cannot hold the file: {error.strerror}.") from None


def _read(path: Path) -> Notes:
    return parse("").excerpt(file_to_notes(path, thread_count()))
