"""What jobs and sweeps leave behind, and where."""
