"""Simulated sounds and recordings."""
