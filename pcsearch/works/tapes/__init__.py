"""What is played when in a long recording."""
