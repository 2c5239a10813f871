"""The ways to match. `search.registry` lists them."""
