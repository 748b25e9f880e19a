"""One module for each subcommand. Each defines `command` and imports heavy packages only when run."""
