"""Applying a backend's table of rules: to its kernels, and to the entry points of the public functions."""
