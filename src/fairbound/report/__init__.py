"""Render results.

`summary` turns a result's `to_dict()` into words, tables and chart descriptions (`blocks`).
`html`, `terminal` and `figures` each show that one summary in their own medium.
"""
