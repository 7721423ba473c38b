"""Solving with a triangular matrix, or with the factors of a matrix."""
