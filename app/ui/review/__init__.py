"""Max's changes, turn by turn."""
