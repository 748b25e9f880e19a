"""One module for each image file format. Each has `open_file` and `write`."""
