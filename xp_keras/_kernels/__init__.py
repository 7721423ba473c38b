"""Kernels that several backends, and the evaluation of a graph, have in common."""
