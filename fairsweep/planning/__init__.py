"""A command to checked grids and searches, before any of them starts."""
