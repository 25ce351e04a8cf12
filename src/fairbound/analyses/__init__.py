"""Compose data, estimators and solvers into results."""
