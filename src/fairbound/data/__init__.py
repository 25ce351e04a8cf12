"""A file or frame becomes one column plan, and then rows or counts."""
