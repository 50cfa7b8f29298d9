"""Search and replace in files."""
