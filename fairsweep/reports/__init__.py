"""One offline HTML page that says which configuration to take, and what it costs."""
