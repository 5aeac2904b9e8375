"""Scores, significance and model comparison."""
