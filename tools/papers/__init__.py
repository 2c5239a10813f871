"""The papers' experiments, and the peers."""
