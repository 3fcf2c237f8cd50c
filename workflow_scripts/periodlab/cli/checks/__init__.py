"""Finds, before any job starts, whatever would stop a study."""
