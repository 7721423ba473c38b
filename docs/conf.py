"""Sphinx' settings for `nox -s docs`."""

project = "xp_keras"
extensions = ["myst_parser"]
html_theme = "furo"
html_title = "xp_keras"
exclude_patterns = ["_build"]
myst_heading_anchors = 3
