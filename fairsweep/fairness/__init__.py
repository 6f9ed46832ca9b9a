"""One module per method. A method owns its update step and its validation loss."""
