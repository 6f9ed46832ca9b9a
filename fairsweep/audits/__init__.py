"""What a dataset says about itself, before any training."""
