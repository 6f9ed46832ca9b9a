"""Embeddings for nodes without attributes, from their neighbours and their place in the graph."""
