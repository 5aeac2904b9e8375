"""Files in, files out: one entry point per rule."""
