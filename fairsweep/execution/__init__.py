"""Hand seeds to workers, GPUs or a cluster."""
