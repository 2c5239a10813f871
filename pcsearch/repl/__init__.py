"""The REPL, and the printing that the commands share with it. docs/repl.md is the manual."""
