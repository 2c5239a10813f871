"""Which pieces and files hold the same music."""
