"""A video or a street photo in, an answer out: reads the index, then calls the mathematics."""
