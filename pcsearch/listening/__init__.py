"""Listeners: from sound to notes and evidence."""
