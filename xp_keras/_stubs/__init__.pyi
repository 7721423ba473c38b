# Generated from the source by `nox -s generate`.
