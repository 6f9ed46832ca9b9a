"""Carry out one grid or search."""
