"""Ratings, reader studies and landmarks. Slicer imports these, so they need only what it ships."""
