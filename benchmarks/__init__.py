"""Timings of fairsweep beside PyTorch Geometric."""
