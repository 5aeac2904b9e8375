"""The subcommands of `heschl`, one module each."""
