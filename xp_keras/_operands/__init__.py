"""What the shared functions do to their arguments before a primitive runs."""
