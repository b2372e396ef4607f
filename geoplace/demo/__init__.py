"""Loads the generated sample town."""
