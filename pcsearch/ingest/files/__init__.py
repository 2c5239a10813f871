"""The user's disk: paths, walks through folders, and files that are named after one another."""
