"""What the reading room knows and does, free of Qt."""
