"""What a user asks of a collection: one module for each command that changes it."""
