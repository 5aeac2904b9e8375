"""Recordings: from raw voltages to responses on the stimulus clock."""
