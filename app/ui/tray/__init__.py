"""The tray icon, notifications, and staying on when the window is closed."""
