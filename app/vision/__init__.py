"""Capturing the screen, and reading the text in a picture."""
