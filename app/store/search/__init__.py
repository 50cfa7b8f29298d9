"""Search in all that was said, with no model."""
