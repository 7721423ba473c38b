"""Runs a checkout of array-api-tests on the namespaces, and judges the result."""
