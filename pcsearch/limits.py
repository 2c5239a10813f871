"""The largest input that pcsearch takes. Each limit is well above what users bring."""

QUERY_NOTES = 200_000
QUERY_CHARACTERS = 1_000_000
PIECE_NOTES = 2_000_000
PIECE_SECONDS = 48 * 3600
