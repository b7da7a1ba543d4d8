"""The forms of an export. Each turns memories into pieces of bytes, a batch at a time."""
