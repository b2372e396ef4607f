"""The public map page."""
