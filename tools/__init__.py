"""Tools for developers. Run each from the root, as `python -m tools.GROUP.NAME`."""
