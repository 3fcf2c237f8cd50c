"""Compares chapters with human books, by embeddings and by words."""
