"""The sets of columns that trade accuracy against a gap best."""

from fairbound.analyses.search.result import ColumnSet, Search, search, search_of

__all__ = ["ColumnSet", "Search", "search", "search_of"]
