"""What Suyoto and Uitdenbogerd reported, on 1,808 recordings with 34 queries."""

CUTOFFS = (1, 2, 3, 5, 10, 15, 20)
PRECISION = {
    "rank=lcs": (0.029, 0.015, 0.010, 0.006, 0.012, 0.010, 0.010),
    "y=1.0": (0.676, 0.529, 0.490, 0.300, 0.153, 0.102, 0.078),
    "y=1.4": (0.794, 0.603, 0.529, 0.324, 0.165, 0.114, 0.085),
    "y=1.7": (0.794, 0.574, 0.500, 0.312, 0.165, 0.112, 0.087),
    "y=2.0": (0.824, 0.574, 0.510, 0.312, 0.162, 0.110, 0.084),
}
FIRST = {"rank=si": 0, "rank=sk": 0} | {name: row[0] for name, row in PRECISION.items()}
MAP = {"y=2.0": 0.826, "rank=sbdg": 0.374, "rank=sbdl": 0.229}
#: MAP with d = 1.1, and with 100 notes from the start.
EXCERPTS = {"100-start": 0.768, "100-middle": 0.651, "100-end": 0.566}
WINDOWS = {"window=1": 0.745, "window=1.1": 0.768}
