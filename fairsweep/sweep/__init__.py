"""The entry point: from Hydra overrides to result files, through Optuna and MLflow."""
