"""A graph from the user's own tables, as people and spreadsheets really save them."""
