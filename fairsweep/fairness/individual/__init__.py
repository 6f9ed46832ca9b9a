"""Methods that give similar people similar scores."""
