"""The subcommands of `coldshot`. Each imports its own work when it runs, so that --help answers at once."""
