"""Our own `grad` and `vmap`, over any backend: each primitive goes to the innermost transformation of its operands."""
