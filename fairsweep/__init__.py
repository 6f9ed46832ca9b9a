"""Find, and trust, the trade-off between accuracy and fairness of a graph neural network."""
