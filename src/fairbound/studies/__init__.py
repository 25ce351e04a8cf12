"""The papers' experiments, on any table."""
