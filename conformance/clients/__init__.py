"""The Array API tests that ship with SciPy and scikit-learn, run on our namespaces."""

#: Each client's tests have cases for this namespace. It is the baseline, and ours takes its place in those cases.
BASELINE = "array_api_strict"
