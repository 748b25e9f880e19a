"""The `ctaseg` command."""
