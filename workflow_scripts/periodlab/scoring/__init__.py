"""What `score` says of texts that the user already has: verdicts, tables, lines and pages."""
