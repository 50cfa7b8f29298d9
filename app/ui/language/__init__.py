"""Language servers and the model's help, inside the editor."""
