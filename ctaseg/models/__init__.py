"""Model folders: their format, and the ones that are installed."""
