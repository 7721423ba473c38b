"""The decompositions, for which no model has an op, in steps that it has."""
