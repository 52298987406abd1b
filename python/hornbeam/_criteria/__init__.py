"""Criteria as Python objects."""
