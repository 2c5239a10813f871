"""The rankers of Suyoto and Uitdenbogerd, whose scores are exactly as published."""
