"""Enrolled faces in a SQLite file, and decisions against them."""
