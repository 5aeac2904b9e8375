"""Typed settings, one module per topic."""
