"""The file tree, and opening a file by its name."""
