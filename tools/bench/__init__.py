"""How fast: benchmarks, as ratios in one run."""
