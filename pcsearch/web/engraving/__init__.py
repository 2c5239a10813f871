"""Notes to engraved SVG. Verovio sees only MEI that is written here, from numbers."""
