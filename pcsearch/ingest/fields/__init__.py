"""The fields that the user gives to pieces, and how they lie over those of the file."""
