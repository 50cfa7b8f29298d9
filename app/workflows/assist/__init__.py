"""The model's help inside the editor: completions, and changes to a passage."""
