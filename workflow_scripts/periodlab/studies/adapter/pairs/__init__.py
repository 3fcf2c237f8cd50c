"""Pairs each period passage with a modern version of it."""
