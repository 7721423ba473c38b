"""What the backends have in common whose arrays hold either NumPy's values or a node of the graph."""
