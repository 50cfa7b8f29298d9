"""The list of conversations, and search in their history."""
