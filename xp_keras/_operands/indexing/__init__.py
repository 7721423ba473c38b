"""NumPy's indexing as functions, for the array class and for `at`."""
