"""Knowing a file again, whatever has become of its name and its contents."""
