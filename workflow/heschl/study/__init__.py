"""What a study holds, found from its file names, tables and headers."""
