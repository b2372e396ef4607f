"""The jobs that turn a route's recordings into an index."""
