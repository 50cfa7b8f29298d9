"""The column that the messages and the message box share."""

COLUMN_WIDTH = 820
SIDE_MARGIN = 16
