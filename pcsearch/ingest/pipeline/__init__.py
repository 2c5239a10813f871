"""From a list of files to committed pieces: plan, read in worker processes, and commit."""
