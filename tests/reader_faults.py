"""Work for reader processes, which import it by name."""

import os
import sys
import time

from pcsearch.ingest.pipeline import reading


def read(beat, path):
    if path == "crash":
        os._exit(1)
    if path == "hang":
        time.sleep(600)
    if path == "bug":
        raise ZeroDivisionError
    print("noise")
    return len(reading.read_file(beat, path, None).readings[0].notes), "numba" in sys.modules
