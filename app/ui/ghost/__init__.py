"""Shows Max what is in the editor."""
