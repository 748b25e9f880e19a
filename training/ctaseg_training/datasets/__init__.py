"""Labelled scans as they are downloaded or saved: finding, checking, caching and splitting them."""
