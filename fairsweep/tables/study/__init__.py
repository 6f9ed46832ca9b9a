"""The tables and figures of the reproduction study of FairAC (de Jong et al., 2024)."""
