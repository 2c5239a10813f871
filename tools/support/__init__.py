"""What the tools and the tests share."""
