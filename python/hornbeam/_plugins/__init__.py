"""Criteria written in C++: compiling them, loading them and sending them to other processes."""
