"""Training pairs: books, their passages, and a modern source for each."""
