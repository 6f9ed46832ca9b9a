"""Arguments to composed jobs, through Hydra."""
