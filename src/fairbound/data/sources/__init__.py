"""Open a file or frame as named columns, without deciding what they hold."""
