"""The settings dialog and the Models page."""
