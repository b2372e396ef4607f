"""A photo in, an answer out: reads the index, then calls the mathematics."""
