"""Volumes with their geometry: reading, checking, resampling and writing them."""
