"""Language servers inside the editor."""
