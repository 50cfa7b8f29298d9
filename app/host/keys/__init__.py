"""Hearing the hotkey while another program has the keyboard, on each system."""
