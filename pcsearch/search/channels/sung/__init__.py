"""A sung query, matched as the pitch track that it is. docs/singing.md has the method."""
