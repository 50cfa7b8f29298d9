"""What an editor needs that is not a view: encodings, saving, drafts, line diffs and searches."""
