"""Language servers: finding, running and asking them. docs/language-servers.md says what holds."""
