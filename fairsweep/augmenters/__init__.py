"""Augmenters draw perturbed views of a graph."""
