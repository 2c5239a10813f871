"""Plumbing that every layer uses: threads, batches, and word of the compiler."""
