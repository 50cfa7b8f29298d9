"""The question about the screen."""
