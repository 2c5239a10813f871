"""The socket server and its client. docs/server.md is the reference."""
