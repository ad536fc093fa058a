"""Codebooks: what the steward says that each column is."""
