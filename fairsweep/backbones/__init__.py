"""Backbones turn a view into one embedding per node."""
