"""The model card: what a reviewer should know of a job's model, in plain words."""
