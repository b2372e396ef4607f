"""Visitors' uploads and their answers."""
