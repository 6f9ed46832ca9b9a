"""What a model trains on: tensors, sparse propagation, and perturbed views."""
