"""Train the melody network."""
