"""Convert fitted models to and from other formats."""
