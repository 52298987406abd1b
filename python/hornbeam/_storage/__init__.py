"""The fitted state as model files and in pickles. The bytes themselves are the core's work."""
