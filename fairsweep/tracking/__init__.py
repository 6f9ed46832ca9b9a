"""Mirror result files to MLflow."""
