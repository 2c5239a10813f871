"""Making collections and tasks to measure on."""
