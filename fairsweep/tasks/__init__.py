"""What is predicted: the examples, the head, the loss and the decision."""
