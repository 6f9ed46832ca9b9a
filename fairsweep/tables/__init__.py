"""The thesis's tables and figures, rebuilt from the `experiment` configs."""
