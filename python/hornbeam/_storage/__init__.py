"""Estimators as model files and pickles. The bytes themselves are the core's work."""
