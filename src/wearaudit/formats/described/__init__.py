"""Vendors' exports that are tables with conventions: one description for each, and one reader for all."""
