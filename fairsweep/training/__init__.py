"""The only epoch loop, and one seed from settings to a scored model."""
