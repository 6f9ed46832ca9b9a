"""From files to a `Dataset`. Plain NumPy: nothing here imports torch."""
