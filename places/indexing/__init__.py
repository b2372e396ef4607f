"""The jobs that turn a place's recordings into an index."""
