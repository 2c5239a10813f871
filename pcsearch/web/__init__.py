"""The search page and its HTTP API. docs/web.md is the reference."""
