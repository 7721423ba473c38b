"""The array class for backends whose own arrays do not conform."""
