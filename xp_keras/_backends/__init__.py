"""The only code that imports a framework: a folder for each, and what several of them share."""
