"""Sound: reading it, and models of the ear."""
