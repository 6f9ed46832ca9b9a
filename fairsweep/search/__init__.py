"""Optuna's studies: their spaces, their trials and the search across methods."""
