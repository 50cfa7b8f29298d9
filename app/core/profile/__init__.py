"""user.md and tasks.md: what the user tells Max about themselves, in the wizard or by hand."""
