import pytest
from music_files import notes_of, write_midi

import pcsearch


@pytest.fixture(scope="session")
def split(tmp_path_factory):
    """One store, and the same pieces in three shards. Only the last has the field `year`."""
    folder = tmp_path_factory.mktemp("split")
    files = [write_midi(folder / "music" / f"{k:02}.mid", k % 12) for k in range(15)]
    paths = [folder / f"{k}.pcs" for k in range(3)]
    for path, some in zip(paths, (files[6:], files[2:6], files[:2]), strict=True):
        for store in (path, folder / "one.pcs"):
            with pcsearch.Index(store, create=True) as index:
                index.add(*some)
                if path == paths[2]:
                    index.add_notes(notes_of(99), title="Dated", metadata={"year": 1810})
    with pcsearch.Index(folder / "one.pcs") as one:
        yield one, paths
