"""Rewrites text with an adapter."""
