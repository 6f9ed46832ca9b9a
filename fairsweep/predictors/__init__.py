"""What is saved and scores: a network, and the model folder around any predictor."""
