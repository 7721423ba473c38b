"""A record of the primitives that a function ran, which knows no compiler."""
