"""Centerlines, names and measurements, from labels alone. Nothing here needs torch."""
