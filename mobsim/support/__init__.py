"""Plumbing that knows nothing of mobility."""
