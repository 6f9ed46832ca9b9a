"""Adjust a trained model's scores, group by group."""
